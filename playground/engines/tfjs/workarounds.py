"""The flags that might avoid a fault of tf.js, and remedies as code for the user's own page."""

import json
from collections.abc import Sequence

from playground.core.graph import Settings
from playground.engines.tfjs.backends import PACKAGES, backend_in

# The option that names kernels for `static/frame/cpu-kernels.js`, with commas between.
CPU_KERNELS = "cpu-kernels"
UNPACKED: Settings = {"WEBGL_PACK": False}
# Narrowest first: those cost the least speed. A release refuses the flags that it lacks.
PACKING: Sequence[Settings] = [
    {f"WEBGL_PACK_{kernels}": False}
    for kernels in (
        "DEPTHWISECONV",
        "CONV2DTRANSPOSE",
        "CLIP",
        "NORMALIZATION",
        "BATCHNORMALIZATION",
        "REDUCE",
        "IMAGE_OPERATIONS",
        "ARRAY_OPERATIONS",
        "UNARY_OPERATIONS",
        "BINARY_OPERATIONS",
    )
]
_OTHERS: Sequence[Settings] = [
    {"WEBGL_CONV_IM2COL": False},
    {"WEBGL_EXP_CONV": True},
    {"WEBGL_LAZILY_UNPACK": False},
    {"WEBGL_SIZE_UPLOAD_UNIFORM": 0},
    {"WEBGL_VERSION": 1},
]
# These turn on what some releases, or all, leave off.
_LONG_SHOTS: Sequence[Settings] = [
    {"WEBGL_PACK": True},
    {"WEBGL_PACK_DEPTHWISECONV": True},
    {"WEBGL_CONV_IM2COL": True},
    {"WEBGL_USE_SHAPES_UNIFORMS": True},
    {"WEBGL_MAX_TEXTURES_IN_SHADER": 8},
    {"WEBGL_AUTO_SQUARIFY_NARROW_TEXTURE_SHAPE": True, "WEBGL_MAX_SIZE_FOR_NARROW_TEXTURE": 1024},
]
_ON_WEBGPU: Sequence[Settings] = [
    {"WEBGPU_USE_NAIVE_CONV2D_DEBUG": True},
    {"WEBGPU_CONV_SEPARATE_IM2COL_SHADER": True},
    {"WEBGPU_USE_NAIVE_CONV2D_TRANSPOSE": False},
    # The general program for a product, and the plainest.
    {"WEBGPU_MATMUL_PROGRAM_TYPE": 3},
    {"WEBGPU_MATMUL_PROGRAM_TYPE": 0},
    {"WEBGPU_IMPORT_EXTERNAL_TEXTURE": False},
    {"WEBGPU_DEFERRED_SUBMIT_BATCH_SIZE": 1},
]
_ON_WASM: Sequence[Settings] = [{"WASM_HAS_SIMD_SUPPORT": False}]
_LEAVING_THE_GPU = ("WEBGL_CPU_FORWARD", "WEBGPU_CPU_FORWARD", "backend")


def single_changes(current: Settings, *, long_shots: bool) -> list[Settings]:
    if (backend := backend_in(current)) == "cpu":
        return [{"backend": "webgl"}]
    undone: list[Settings] = [
        {name: not value if isinstance(value, bool) else 2}
        for name, value in current.items()
        if (isinstance(value, bool) or name == "WEBGL_VERSION") and name not in _LEAVING_THE_GPU
    ]
    if backend != "webgl":
        return [*undone, *(_ON_WEBGPU if backend == "webgpu" else _ON_WASM)]
    return [*undone, *PACKING, *_OTHERS, UNPACKED, *(_LONG_SHOTS if long_shots else ())]


def with_packing_off(tried: Sequence[Settings]) -> list[Settings]:
    others = (s for s in tried if not any(key.startswith("WEBGL_PACK") for key in s))
    return [{**UNPACKED, **settings} for settings in others] if UNPACKED in tried else []


def settings_code(settings: Settings) -> str:
    """`tf.ENV` is in every release. A backend reads some flags as it starts, so it comes last."""
    flags = "".join(
        f"tf.ENV.set('{name}', {json.dumps(value)});\n"
        for name, value in settings.items()
        if name != "backend"
    )
    match settings.get("backend"):
        case None:
            return flags
        case str(name) if name in PACKAGES:
            needs = f"// Needs {PACKAGES[name].name}, of the same release as tf.js.\n"
            return f"{needs}{flags}await tf.setBackend('{name}');\n"
        case name:
            return f"{flags}tf.setBackend('{name}');\n"


def held_settings_code(settings: Settings) -> str:
    """For code that would go on to undo them."""
    holds = (
        "for (const each of [tf, tf.engine()]) Reflect.set(each, 'setBackend', async () => true);\n"
        if name == "backend"
        else f"Object.defineProperty(tf.ENV.flags, '{name}', "
        f"{{get: () => {json.dumps(value)}, set() {{}}, configurable: true}});\n"
        for name, value in settings.items()
    )
    why = "// Your own code sets this too. Remove that, or keep what follows, which overrules it.\n"
    return settings_code(settings) + why + "".join(holds)


def cpu_kernels_code(function: str, kernels: Sequence[str]) -> str:
    return f"// Runs these kernels on the CPU.\n({function})(tf, {json.dumps(list(kernels))});\n"


def release_code(version: str) -> str:
    return f"// Needs tf.js {version}: npm install --save-exact @tensorflow/tfjs@{version}\n"
