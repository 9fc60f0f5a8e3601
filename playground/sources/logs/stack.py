"""The op that a log's stack trace or kernel label names, and the flag that avoids its shader."""

import re
from collections.abc import Iterator, Sequence

from playground.core.kinds import FindingKind
from playground.core.report import Finding
from playground.tensor.ops import FUNCTIONS

_PLACE = r"(?:\S{1,300}:\d+|<anonymous>|\[?native(?: code)?\]?)"
# As V8 writes a frame, then Chrome's console and Firefox, then Safari's console.
_FRAME = re.compile(
    rf"""\s*+(?:
        at\ (?:async\ |new\ )?(?P<v8>\S{{1,200}})(?:\ \[as\ \S{{1,80}}\])?\ \({_PLACE}\)
      | at\ (?:async\ )?\S{{1,300}}:\d+
      | (?P<console>[^\s@]{{0,200}})\s?@\s?{_PLACE}
      | (?P<safari>\S{{1,200}})\ \(\S{{1,300}}:\d+\)
    )\s*$""",
    re.VERBOSE,
)
_LABELS = re.compile(
    r"""(?:ShaderModule|ComputePipeline)(?:Descriptor)?\ "{1,2}(?P<op>\w{3,60})"
      | Kernel\ "\[(?P<jsep_op>\w{1,60})\]\ (?P<jsep_node>[^"\n]{0,200})"
      | while\ running\ (?P<native_op>\w{1,60})\ node\.\ Name:'(?P<native_node>[^'\n]{0,200})'""",
    re.VERBOSE,
)
# What bundlers and tf.js's own wrappers add to an op's name.
_DECORATION = re.compile(r"(?:_+|__op|\$\d+|Impl|Native)$")
_BUILT_IN = re.compile(r"(?:Array|Promise|Math|String|Generator)\.|step$|all$")

# Functions that are no op's own name, and the ops that they stand for.
_HELPERS = {
    "conv2dWithIm2Row": "conv2d (by im2col)",
    "conv2dByMatMul": "conv2d (as a matMul)",
    "fusedConv2d": "fused.conv2d",
    "depthwiseConv2D": "depthwiseConv2d",
    "fusedDepthwiseConv2D": "fused.depthwiseConv2d",
    "batchNormalization": "batchNorm",
    "batchMatMul": "matMul",
    "packedBinaryOp": "a binary op",
    "packedUnaryOp": "a unary op",
    "fromPixels": "fromPixels",
}
# Each of these flags, when false, gives these functions of tf.js another shader.
_FLAGS = {
    "WEBGL_CONV_IM2COL": "conv2dWithIm2Row",
    "WEBGL_PACK_DEPTHWISECONV": "depthwiseConv2d depthwiseConv2D fusedDepthwiseConv2D",
    "WEBGL_PACK_NORMALIZATION": "batchNorm batchNormalization localResponseNormalization",
    "WEBGL_PACK_IMAGE_OPERATIONS": "resizeBilinear",
    "WEBGL_PACK_ARRAY_OPERATIONS": "slice concat pad reverse transpose",
    "WEBGL_PACK_CLIP": "clipByValue",
    "WEBGL_PACK_BINARY_OPERATIONS": "packedBinaryOp",
    "WEBGL_PACK_UNARY_OPERATIONS": "packedUnaryOp",
}
_OPS = {name.rpartition(".")[2] for name in FUNCTIONS}


def is_frame(line: str) -> bool:
    return bool(_FRAME.match(line))


def op_finding(text: str, *, is_packed: bool | None) -> Finding | None:
    """`text` is as pasted: cleaning takes frames apart. `is_packed` is None with no shader."""
    if label := _LABELS.search(text):
        op, *node = filter(None, label.groups())
        where = f", at the node {node[0]}" if node else ""
        return Finding(FindingKind.LOGGED_OP, f"The log names the kernel {op}{where}.")
    names = _function_names(text.splitlines())
    name = next((name for name in names if name in _HELPERS or name in _OPS), None)
    if name is None:
        return None
    message = f"The stack trace names {_HELPERS.get(name, name)}."
    flag = next((flag for flag, functions in _FLAGS.items() if name in functions.split()), None)
    if flag and is_packed is not False:
        message += f" In releases that have the flag, {flag}=false gives it another shader."
    return Finding(FindingKind.LOGGED_OP, message)


def _function_names(lines: Sequence[str]) -> Iterator[str]:
    """The innermost first."""
    for line in lines:
        frame = _FRAME.match(line.lstrip("> "))
        path = (frame and (frame["v8"] or frame["console"] or frame["safari"])) or ""
        if not _BUILT_IN.match(path):
            yield _DECORATION.sub("", re.split(r"[./]", path.rstrip("/<"))[-1])
