"""What tf.js makes of `null` for an argument that has a default, which only `undefined` selects."""

import fnmatch
import inspect

from playground.core.errors import NotAScriptError
from playground.core.graph import UNDEFINED, Argument

# Patterns of "op:parameter". Arithmetic takes null for 0.
_AS_ZERO = """
    leakyRelu:alpha step:alpha fused.*:leakyreluAlpha localResponseNormalization:* oneHot:*Value
    concat*:axis stack:axis split:axis expandDims:axis gather:* stridedSlice:*Mask pad*:*Value
    signal.frame:padValue image.threshold:threshValue image.cropAndResize:extrapolationValue
    losses.*:labelSmoothing randomUniform:m*val *Normal:mean *Normal:stdDev
"""
# Here tf.js tests for null itself.
_AS_ABSENT = """
    batchNorm*:varianceEpsilon *depthwiseConv2d:dilations separableConv2d:dilation pool:dilations
    pool:strides fused.*:activation randomGamma:beta random*:dtype truncatedNormal:dtype ones:dtype
    zeros:dtype eye:dtype fused.depthwiseConv2d:dataFormat
"""
# Elsewhere null is false, or leaves out an argument that has no default, but not here.
_AS_NEITHER = "*resize*:alignCorners *resize*:halfPixelCenters meshgrid:* slice1d:size"


def in_place_of_null(op: str, name: str, parameter: inspect.Parameter) -> Argument:
    def is_among(patterns: str) -> bool:
        return any(fnmatch.fnmatchcase(f"{op}:{name}", pattern) for pattern in patterns.split())

    if parameter.default is not parameter.empty and not is_among(_AS_NEITHER):
        if parameter.default is None or is_among(_AS_ABSENT):
            return UNDEFINED
        if parameter.annotation is bool or is_among(_AS_ZERO):
            return 0
    raise NotAScriptError(f"{name} is null, which selects no default; pass undefined for that")
