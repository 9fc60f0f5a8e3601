"""The releases of ONNX Runtime Web, and the files that each provider needs in them."""

from dataclasses import dataclass

from playground.core.errors import InvalidInputError
from playground.engines.library import Library
from playground.engines.versions import order

_LISTED = """
1.12.1 1.13.1 1.14.0 1.15.0 1.15.1 1.16.0 1.16.1 1.16.2 1.16.3 1.17.0 1.17.1 1.17.3 1.18.0 1.19.0
1.19.2 1.20.0 1.20.1 1.21.0 1.21.1 1.22.0 1.23.0 1.23.2 1.24.1 1.24.2 1.24.3 1.25.1 1.26.0 1.27.0
1.29.0 1.30.0 1.31.1
"""


@dataclass(frozen=True)
class Build:
    """A classic script, and the WebAssembly that it loads. `static/ort/load.js` takes these."""

    script: str
    wasm: str | None = None
    # The module that starts `wasm`, where the script does not hold it.
    glue: str | None = None

    @property
    def files(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.script, self.wasm, self.glue)))


def _threaded(script: str, variant: str = "") -> Build:
    stem = f"ort-wasm-simd-threaded{variant}"
    return Build(script, f"{stem}.wasm", f"{stem}.mjs")


# By backend, or for WebGPU by its build: each form, with the first release that has it.
_FORMS = {
    "webgl": {"1.12.1": Build("ort.webgl.min.js")},
    "wasm": {
        "1.12.1": Build("ort.wasm.min.js", "ort-wasm-simd.wasm"),
        "1.19.0": _threaded("ort.wasm.min.js"),
    },
    "jsep": {
        "1.15.0": Build("ort.webgpu.min.js", "ort-wasm-simd.jsep.wasm"),
        "1.19.0": _threaded("ort.all.min.js", ".jsep"),
    },
    "native": {"1.23.0": _threaded("ort.webgpu.min.js", ".asyncify")},
}


def builds_in(version: str) -> dict[str, Build]:
    return {
        name: build
        for name, forms in _FORMS.items()
        for since, build in forms.items()
        if order(since) <= order(version)
    }


def build_of(version: str, backend: str, webgpu_build: str) -> Build:
    name = webgpu_build if backend == "webgpu" else backend
    if build := builds_in(version).get(name):
        return build
    raise InvalidInputError(
        f"{ORT.label} {version} has no {name} build of the WebGPU provider: the first release "
        f"with one is {next(iter(_FORMS[name]))}."
    )


def _packages(version: str) -> dict[str, list[str]]:
    files = [file for build in builds_in(version).values() for file in build.files]
    return {"onnxruntime-web": files}


ORT = Library("ort", "ONNX Runtime Web", tuple(_LISTED.split()), _packages)
