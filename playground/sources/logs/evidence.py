"""Tells the lines of logs and shaders from code and from prose."""

import re
from collections.abc import Sequence

from playground.core.limits import MAX_SCRIPT_BYTES
from playground.glsl import driver_log
from playground.sources.logs.console import cleaned
from playground.sources.logs.javascript import bare_code
from playground.sources.logs.replay_result import is_replay_result
from playground.sources.logs.stack import is_frame
from playground.sources.logs.symptoms import LINE_START, symptoms_in

_GLSL = re.compile(
    r"^(?:\d+\W)?\s*+(?:#\s*version\s+\d+|precision\s+\w+p\s+\w+\s*;|uniform\s+[\w ]+ \w+;)"
    r"|\bvoid\s+main\s*\(\s*(?:void\s*)?\)\s*(?:\{|$)|\bgl_Frag(?:Color|Coord|Data)\b"
    r"|^\s*+\d+:?\s++(?:float|int|i?vec\d) \w+ ?[=(;]"
)
THROWN = re.compile(
    r"\s*+(?:Uncaught |Unhandled (?:Promise )?Rejection|(?:[A-Z]\w{0,20})?Error: "
    r"|WebGL(?: warning)?: |\[\.?WebGL-|\S{0,200}\d\)?: (?:error|warning) X\d{4})"
)
# Safari's console, and the lines that ONNX Runtime logs.
_CONSOLE = re.compile(r"\s{0,8}\[(?:Log|Error|Warning)\] |.{0,200}\[[VIWEF]:onnxruntime:")
_WORD = re.compile("[A-Za-z]{3}")
_REMARK = re.compile(r"(?:^|\s)//.*|^\s*+#(?!\s*version\s+\d).*|\bconsole\.\w+\(.*")
_PAGE = re.compile(r"\s*+<(?:!doctype|html|head|body|script|canvas)\b", re.IGNORECASE)
_SAMPLE_LENGTH = 2**16
# A log gives itself away early, so lines are examined this many at a time.
_BATCH = 200


def is_pasted(text: str) -> bool:
    """Whether this is a log, a shader or a replay's result. Code may quote any of them."""
    if len(text) > MAX_SCRIPT_BYTES:
        # It will be refused either way.
        text = text[:_SAMPLE_LENGTH]
    if _PAGE.match(text) and "</script" in text.lower():
        return False
    lines = text.splitlines()
    rest = [line for line, code in zip(lines, bare_code(lines), strict=True) if code is None]
    batches = (rest[start : start + _BATCH] for start in range(0, len(rest), _BATCH))
    return any(map(logged_lines, batches)) or is_replay_result(text)


def logged_lines(lines: Sequence[str]) -> set[int]:
    """The indices of those that only a console or a shader would have."""
    # Most of a large script is numbers, which need no closer look.
    starts = [line[:LINE_START] if _WORD.search(line) else "" for line in lines]
    clean = [line and _REMARK.sub("", cleaned(line)) for line in starts]
    found = {index for symptom in symptoms_in(clean) for index in symptom.lines}
    for index, (line, bare) in enumerate(zip(starts, clean, strict=True)):
        if line and (is_frame(line) or _CONSOLE.match(line) or _is_telling(bare)):
            found.add(index)
    return found


def _is_telling(line: str) -> bool:
    return bool(_GLSL.search(line) or THROWN.match(line) or driver_log.parse_line(line))
