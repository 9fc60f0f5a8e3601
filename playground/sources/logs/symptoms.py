"""What a log's own words say went wrong, apart from any shader in it."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from playground.core.kinds import FindingKind
from playground.core.report import Verdict
from playground.glsl import driver_log
from playground.sources.logs.console import clean_lines
from playground.sources.logs.javascript import bare_code
from playground.sources.logs.replay_result import is_replay_result


@dataclass(frozen=True)
class Symptom:
    verdict: Verdict
    kind: FindingKind
    message: str


def _texture_size(match: re.Match[str]) -> str:
    width, height, limit = map(int, match.groups())
    if width * height <= limit**2:
        remedy = "The texels would fit in a squarer texture, so reshape the tensor."
    else:
        remedy = (
            f"That is {width * height:,} texels against {limit**2:,}, so make the tensor smaller "
            "or split it. For a conv2d in tf.js, WEBGL_CONV_IM2COL=false avoids its largest "
            "texture."
        )
    return (
        f"The log's device was asked for a texture of {width}×{height} texels, and allows {limit} "
        f"a side. {remedy}"
    )


def _slices(match: re.Match[str]) -> str:
    slices, units = map(int, match.groups())
    return (
        f"A tensor with more rows than MAX_TEXTURE_SIZE was cut into {slices} textures, and the "
        f"log's device has {units} texture units to read them with. At 4096 rows a texture, that "
        f"stops at {units * 4096:,} rows: fold the tensor into a squarer texture instead."
    )


def _units(match: re.Match[str]) -> str:
    limit = re.search(r"\d+", match[0])
    count = f" ({limit[0]})" if limit else ""
    return (
        f"A shader samples more textures than the log's device has units{count}. "
        "Split the op, such as a concat or addN of many inputs, into several."
    )


# Causes come before the failures that they lead to.
_SYMPTOMS: tuple[tuple[str, Verdict, FindingKind, str | Callable[[re.Match[str]], str]], ...] = (
    (
        r"numSlices (\d{1,9}) ?(?:>|&gt;) ?MAX_TEXTURE_IMAGE_UNITS (\d{1,9})",
        Verdict.LIMIT,
        FindingKind.TEXTURE_UNITS,
        _slices,
    ),
    (
        r"Requested texture size \[?(\d{1,12})[x×](\d{1,12})\]? greater than "
        r"[^\d\n]{0,80}(\d{1,9})",
        Verdict.LIMIT,
        FindingKind.TEXTURE_SIZE,
        _texture_size,
    ),
    (
        r"Requested texture size \[?(?:0x\d+|\d+x0)\]? is invalid",
        Verdict.LIMIT,
        FindingKind.TEXTURE_SIZE,
        "A texture with no texels was asked for: a tensor has a dimension of size 0, as when a "
        "video or an image is read before it has loaded.",
    ),
    (
        r"Requested texture size|tex(?:Image|Storage)2D: [\w ]{0,20} out of range",
        Verdict.LIMIT,
        FindingKind.TEXTURE_SIZE,
        "A texture was asked for in a size that the log's device does not allow. Check the "
        "tensor's shape, and make it smaller or split it.",
    ),
    (
        r"exceeds MAX_TEXTURE_IMAGE_UNITS ?\(?\d{0,9}|too many (?:\w+ ){0,3}samplers"
        r"|Implementation limit of \d{1,9} active fragment shader samplers",
        Verdict.LIMIT,
        FindingKind.TEXTURE_UNITS,
        _units,
    ),
    (
        r"exceeds? MAX_FRAGMENT_UNIFORM_VECTORS|too many uniforms",
        Verdict.LIMIT,
        FindingKind.UNIFORM_VECTORS,
        "A shader has more uniform values than the log's device has room for. Put the data in a "
        "texture; in tf.js, set WEBGL_SIZE_UPLOAD_UNIFORM=0.",
    ),
    (
        r"GL context does not support color renderable|FRAMEBUFFER_INCOMPLETE_ATTACHMENT"
        r"|Extension \"\w*(?:color_buffer|texture)\w*_float\" not supported",
        Verdict.LIMIT,
        FindingKind.RENDER_TARGET,
        "The log's device cannot render to the float textures that were asked for. Use half "
        "floats, values encoded in bytes, or another backend.",
    ),
    (
        r"Failed to compile vertex shader|Vertex shader (?:compilation failed|is not compiled)",
        Verdict.COMPILE_ERROR,
        FindingKind.VERTEX_SHADER,
        "The log says that the vertex shader did not compile. In tf.js it is the same few lines "
        "for every op, so the op is not at fault: usually the context was lost, or WEBGL_VERSION "
        "is not the version of the context.",
    ),
    (
        r"CONTEXT_LOST_WEBGL|WebGL context was lost|GL_OUT_OF_MEMORY",
        Verdict.ENGINE_ERROR,
        FindingKind.CONTEXT_LOST,
        "The log's WebGL context was lost, after which every shader fails, with an empty log. "
        "The usual causes are tensors that are never disposed, and a draw that runs too long.",
    ),
    (
        r"Failed to link vertex and fragment shaders",
        Verdict.COMPILE_ERROR,
        FindingKind.LINK_FAILED,
        "The log says that a program did not link. With no driver log, the usual causes are a "
        "lost context, more textures than the device has units, and a shader too large for it.",
    ),
    (
        r"Fail(?:ed)? to compile fragment shader|Fragment shader compilation failed"
        r"|Couldn.t parse line number in error",
        Verdict.COMPILE_ERROR,
        FindingKind.COMPILE_FAILED,
        "The log says that a fragment shader did not compile. With no driver log, the usual "
        "causes are a lost context and, on old Android phones, an integer constant above 65535.",
    ),
)
_GLSL = re.compile(
    r"^(?:\d+\W)?\s*+(?:#\s*version\s+\d+|precision\s+\w+p\s+\w+\s*;|uniform\s+[\w ]+ \w+;)"
    r"|\bvoid\s+main\s*\(\s*(?:void\s*)?\)\s*(?:\{|$)|\bgl_Frag(?:Color|Coord|Data)\b"
    r"|^\s*+\d+:?\s++(?:float|int|i?vec\d) \w+ ?[=(;]"
)
_WORD = re.compile("[A-Za-z]{3}")
_LINE_START = 2000
_SCRIPT_REMARK = re.compile(r"(?:^|\s)//.*|^\s*+#(?!\s*version\s+\d).*|\bconsole\.\w+\(.*")


def symptoms_in(lines: Iterable[str]) -> tuple[Symptom, ...]:
    """At most one of a kind, causes first."""
    text = "\n".join(lines)
    found: dict[str, Symptom] = {}
    for pattern, verdict, kind, message in _SYMPTOMS:
        if kind not in found and (match := re.search(pattern, text, re.IGNORECASE)):
            found[kind] = Symptom(verdict, kind, message(match) if callable(message) else message)
    return tuple(found.values())


def is_pasted(text: str) -> bool:
    """Whether this is a log, a shader or a replay's result. Code may quote any of them."""
    lines = re.sub(r"(?i)</?script\b[^<>]*>", "\n", text).splitlines()
    rest = "\n".join(
        line for line, code in zip(lines, bare_code(lines), strict=True) if code is None
    )
    uncommented = re.sub(r"(?<![\w*])/\*.*?(?:\*/|\Z)", "", rest, flags=re.DOTALL)
    # Most of a large script is numbers, which need no closer look.
    worded = "\n".join(
        line[:_LINE_START] for line in uncommented.splitlines() if _WORD.search(line)
    )
    lines = [_SCRIPT_REMARK.sub("", line) for line in clean_lines(worded)]
    has_glsl = any(_GLSL.search(line) or driver_log.parse_line(line) for line in lines)
    return has_glsl or bool(symptoms_in(lines)) or is_replay_result(text)
