"""The parts of tf.js that the playground does not run, and why."""

_BY_SHAPE = "the shape of its result depends on the data"
_NAMES = {
    "of the FFTs, only fft and ifft are ops": "rfft irfft spectral.rfft spectral.irfft signal.stft",
    "gradients and training are not supported": (
        "grad grads valueAndGrad valueAndGrads variableGrads customGrad"
    ),
    "layers models are not supported": "sequential model input loadLayersModel loadModel",
    _BY_SHAPE: "unique whereAsync booleanMaskAsync setdiff1dAsync",
    "it takes a function, and scripts are never executed": "rand multiRNNCell",
    "buffers are not supported; write the values in tf.tensor": "buffer bufferSync",
}
_PREFIXES = {
    "sparse.": "sparse ops are not supported",
    "string.": "string ops are not supported",
    "ragged": "ragged ops are not supported",
    "layers.": "layers are not supported",
    "train.": "gradients and training are not supported",
    "image.nonMaxSuppression": _BY_SHAPE,
    "browser.": "a script cannot read the page; pass an image as an input",
}


def reason_to_refuse(name: str) -> str | None:
    reasons = [reason for reason, names in _NAMES.items() if name in names.split()]
    reasons += [reason for prefix, reason in _PREFIXES.items() if name.startswith(prefix)]
    return reasons[0] if reasons else None
