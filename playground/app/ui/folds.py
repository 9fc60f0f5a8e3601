"""Tells a kernel's own code from what its engine puts around every kernel, in GLSL and WGSL."""

import functools
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass

from playground.app.ui.markup import count
from playground.glsl.library import library_for
from playground.glsl.reader import Glsl

# What kernels of tf.js and ONNX Runtime call to find their place, to read and to write.
_HELPER = re.compile(
    r"get(?!Value)[A-Z_]|set[A-Z_]|_|i2o_|o2i_|i(mod|div)$|is(nan|inf)|round$|random$|(en|de)code$"
    r"|coords(InBounds|ToOffset)|(indices|offset)To|to(Vec|Indices)|uvFrom|sampleTexture"
    r"|bcast\w*Indices|\w*[bB]roadcastedIndices"
)
# Ours read a texture through a function with this ending.
_FETCH = "Fetch"
_SIGNATURE = re.compile(r"\bfn\s+(\w+)|\b(\w+)\s*\([^()]*\)\s*$")
_PUNCTUATION = re.compile(r"[{};]|^[ \t]*#.*", re.MULTILINE)
_OPENING = re.compile(r"\s*(#version|//|$)")
_FEWEST_LINES = 4


@dataclass(frozen=True)
class Fold:
    # Both lines are hidden.
    first: int
    last: int
    label: str


@dataclass(frozen=True)
class _Function:
    name: str
    # From its comment, if it has one.
    first: int
    last: int
    uses: frozenset[str]


@functools.lru_cache(8)
def library_folds(source: str) -> tuple[Fold, ...]:
    """The declarations at the top, and each run of functions that are not the kernel's."""
    shader = Glsl(source)
    functions = list(_functions(shader))
    if not (own := _kernels_own(shader, functions)):
        return ()
    folds, lines = [], source.split("\n")
    for is_own, group in itertools.groupby(functions, lambda function: function.name in own):
        if not is_own:
            run = list(group)
            blank = itertools.takewhile(lambda line: not line.strip(), lines[run[-1].last :])
            last = run[-1].last + len(list(blank))
            folds.append(Fold(run[0].first, last, count(len(run), "library function")))
    head = lines[: functions[0].first - 1]
    if declaring := [n for n, line in enumerate(head, 1) if not _OPENING.match(line)]:
        folds.insert(0, Fold(declaring[0], len(head), "declarations"))
    return tuple(fold for fold in folds if fold.last - fold.first + 1 >= _FEWEST_LINES)


def _kernels_own(shader: Glsl, functions: list[_Function]) -> set[str]:
    """`main`, and what it leads to without passing through a helper."""
    ours = library_for(shader.code, es300=shader.webgl == 2)
    library = {function.name for text in ours for function in _functions(Glsl(text))}
    uses: dict[str, set[str]] = {}
    for function in functions:
        fetches = any(name.endswith(_FETCH) for name in (function.name, *function.uses))
        if not (fetches or function.name in library or _HELPER.match(function.name)):
            uses.setdefault(function.name, set()).update(function.uses)
    own, reached = set(), ["main"]
    while reached:
        if (name := reached.pop()) in uses:
            own.add(name)
            reached += uses.pop(name)
    return own


def _functions(shader: Glsl) -> Iterator[_Function]:
    code, source = shader.code, shader.source
    depth = start = body = 0
    for mark in _PUNCTUATION.finditer(code):
        if mark[0] == "{":
            body = body if depth else mark.start()
            depth += 1
            continue
        depth = max(0, depth - (mark[0] == "}"))
        if depth:
            continue
        if mark[0] == "}" and (signature := _SIGNATURE.search(code[start:body])):
            # The rest of the line before may be a comment on that line.
            newline = source.find("\n", start, body)
            after = newline if start and newline >= 0 and not code[start:newline].strip() else start
            first = shader.line_of(body - len(source[after:body].lstrip()))
            uses = frozenset(Glsl(code[body : mark.end()]).references)
            yield _Function(signature[1] or signature[2], first, shader.line_of(mark.start()), uses)
        start = mark.end()
