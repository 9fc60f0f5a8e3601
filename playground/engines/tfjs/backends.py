"""tf.js's backends, two of which come in a package of their own."""

import re

from playground.core.errors import InvalidInputError, Position
from playground.core.graph import Setting, Settings
from playground.engines.tfjs import versions
from playground.sources.program.ending import unknown_backend

BACKENDS = ("webgl", "webgpu", "wasm", "cpu")
# The first release to have a package of the same version.
PACKAGED_SINCE = {"webgpu": "4.6.0", "wasm": "1.7.0"}
# Without these, tf.js hands small ops to the CPU.
PRESETS: dict[str, Settings] = {
    "webgl": {"WEBGL_CPU_FORWARD": False},
    "webgpu": {"WEBGPU_CPU_FORWARD": False},
}


def backend_in(settings: Settings) -> str:
    return str(settings.get("backend", BACKENDS[0]))


def package_of(backend: str) -> str:
    return f"@tensorflow/tfjs-backend-{backend}"


def packages_named_in(code: str) -> list[str]:
    """The backends whose name, package, namespace or flags this code has."""
    return [
        name for name in PACKAGED_SINCE if re.search(rf"""['"`.-]{name}\b|{name.upper()}_""", code)
    ]


def check_backend(name: Setting, position: Position | None = None) -> None:
    if name not in BACKENDS:
        raise InvalidInputError(unknown_backend(name), position)


def why_missing(backend: str, version: str) -> str:
    package, first = package_of(backend), PACKAGED_SINCE[backend]
    if versions.is_local(version):
        return "a build of your own has only those that it bundles"
    if versions.order(version) < versions.order(first):
        return f"the releases of {package} start at {first}"
    return f"{package}@{version} is not to be had here. Choose a release next to it"
