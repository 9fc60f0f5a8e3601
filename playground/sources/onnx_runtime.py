"""Code and logs of ONNX Runtime Web hold no model, and the model is what runs here."""

import re

_NAMED = re.compile(
    r"onnx ?runtime|\bOrtRun\b|\bort[.-](?:wasm|web|all|min|js|Inference)|\[WebGPU\] Kernel"
    r"|@(?:huggingface|xenova)/transformers|transformers\.js",
    re.IGNORECASE,
)
_VERSION = re.compile(
    r"(?:onnx ?runtime(?:[- ]web)?|Commit ID)\W{1,8}v?(1\.\d\d\.\d{1,2})\b", re.IGNORECASE
)


def is_named_in(text: str) -> bool:
    return bool(_NAMED.search(text))


def advice_for(text: str) -> str:
    version = match[1] if (match := _VERSION.search(text)) else "VERSION"
    return (
        f"To find the node at fault, give the .onnx file itself, with the engine ort@{version} "
        "and the backend that fails."
    )
