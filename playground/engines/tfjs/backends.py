"""tf.js's backends, two of which come in a package of their own."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from playground.core.errors import InvalidInputError, Position
from playground.core.graph import Setting, Settings
from playground.engines.versions import is_exact, order
from playground.sources.program.ending import unknown_backend

BACKENDS = ("webgl", "webgpu", "wasm", "cpu")
# Without these, tf.js hands small ops to the CPU.
PRESETS: dict[str, Settings] = {
    "webgl": {"WEBGL_CPU_FORWARD": False},
    "webgpu": {"WEBGPU_CPU_FORWARD": False},
}


@dataclass(frozen=True)
class Package:
    name: str
    # What is wanted from its `dist/`, each with the first release that has it. The script first.
    files: Sequence[tuple[str, str]]
    # Later releases of tf.js that have no package of the same version.
    gaps: Sequence[str]

    def files_of(self, version: str) -> list[str]:
        if not is_exact(version) or version in self.gaps:
            return []
        return [file for file, since in self.files if order(version) >= order(since)]

    def why_missing(self, version: str) -> str:
        if not is_exact(version):
            return "a build of your own has only the backends that it bundles"
        if version in self.gaps:
            return f"npm has no {self.name} of that release. Choose the one before or after it"
        return f"{self.name} follows its releases from {self.files[0][1]} on"


PACKAGES = {
    "webgpu": Package(
        "@tensorflow/tfjs-backend-webgpu", [("tf-backend-webgpu.min.js", "4.6.0")], ["4.9.0"]
    ),
    "wasm": Package(
        "@tensorflow/tfjs-backend-wasm",
        [
            ("tf-backend-wasm.min.js", "1.7.0"),
            ("tfjs-backend-wasm.wasm", "1.7.0"),
            ("tfjs-backend-wasm-simd.wasm", "2.0.1"),
        ],
        ["2.2.0", "2.5.0", "2.8.0", "3.5.0", "4.7.0", "4.18.0"],
    ),
}


def package_files(version: str, backends: Iterable[str]) -> dict[str, list[str]]:
    """By backend, for those of them that this release has a package for."""
    listed = {name: PACKAGES[name].files_of(version) for name in backends if name in PACKAGES}
    return {name: files for name, files in listed.items() if files}


def packages_named_in(code: str) -> list[str]:
    """The backends whose name, package, namespace or flags this code has."""
    return [name for name in PACKAGES if re.search(rf"""['"`.-]{name}\b|{name.upper()}_""", code)]


def backend_in(settings: Settings) -> str:
    return str(settings.get("backend", BACKENDS[0]))


def check_backend(name: Setting, position: Position | None = None) -> None:
    if name not in BACKENDS:
        raise InvalidInputError(unknown_backend(name), position)
