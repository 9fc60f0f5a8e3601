"""The snippets of one comment. One that is given in several pieces is put together."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from playground.sources.posts.lines import Kind, Line

_JAVASCRIPT = re.compile(
    r"\b(?:const|let|var)\s++(?:[\w$]++\s*+=|[\[{])|\b(?:await|function|import)\b|=>"
    r"|\brequire\(|\bconsole\.|\.(?:print|dataSync|arraySync)\("
)
_WGSL = re.compile(r"\b(?:[fiu]32|f16|uniforms\.\w+)\b(?!['\"])|^[^\S\n]*+fn \w", re.MULTILINE)
_CODE_LIKE = re.compile(r"[;{}]\s*+(?://.*)?$|^\s*+[\w$ ]++=|^\s*+(?:\w+ )?tf\.\w|^\s*+# ")
_OUTPUT = re.compile(r"\s*+(?:Tensor\b|[\[{\d]|\w*Array\(|\S{1,300}:\d+\s)")
_NAME = r"[A-Za-z_$][\w$]*+"
_DECLARED = re.compile(
    rf"\b(?:const|let|var|function|class)\s++({_NAME})|\b(?:const|let|var)\s*+[\[{{]([^=;]{{0,300}})"
    rf"|^[^\S\n]*+({_NAME})\s*+=(?![=>])",
    re.MULTILINE,
)
_PARAMETERS = re.compile(rf"\(([\w$, ]{{1,200}})\)\s*+(?:=>|\{{)|(?<![\w$])({_NAME})\s*+=>")
_USED = re.compile(rf"(?<![\w$.])({_NAME})")
_CALLED = re.compile(rf"(?<![\w$])({_NAME})\s*+\(")
# What setting up calls.
_SETTING = re.compile(
    r"env|set|setFlags|[sg]etBackend|ready|enable\w+|require|then|log|async|function"
)
_TFJS_CALL = re.compile(r"\btf(?:\.\w++)++\s*+[(<]")
_INLINE = re.compile(r"(?<!`)`([^`\n]*\btf\.\w[^`\n]*)`")
_MAKES_TENSOR = re.compile(r"\btf\.(?:tensor\w*|scalar|ones|zeros|fill|range|linspace|random\w+)\(")
_SETS_BACKEND = re.compile(r"\bsetBackend\b|/tf(?:js)?-backend-webgpu\b")
_BACKEND_NAME = re.compile(r"""(?:['"`]|backend-(?=webgpu))(webgl|webgpu|wasm|cpu)\b""")
_MAX_PIECES = 50
# No more of a line is searched for code.
_LONGEST_LINE = 2000


@dataclass(frozen=True)
class Snippet:
    lines: tuple[Line, ...]

    @cached_property
    def text(self) -> str:
        return "\n".join(line.text for line in self.lines)

    @cached_property
    def code(self) -> str:
        return "\n".join(line.code if line.kind is Kind.CODE else line.text for line in self.lines)

    @property
    def source(self) -> str:
        """On the lines that it has in the post."""
        texts = {line.number: line.text for line in self.lines}
        return "".join(f"{texts.get(number, '')}\n" for number in range(1, max(texts) + 1))

    @cached_property
    def declared(self) -> set[str]:
        return _names(_DECLARED, self.code) - {"tf"}

    @cached_property
    def needed(self) -> set[str]:
        return _names(_USED, self.code) - self.declared - _names(_PARAMETERS, self.code)

    @property
    def uses_tfjs(self) -> bool:
        return bool(_TFJS_CALL.search(self.code))

    @property
    def backends(self) -> set[str]:
        """Those that it chooses for itself."""
        live = re.sub(r"(?<!\S)//.*", "", self.text)
        return set(_BACKEND_NAME.findall(live)) if _SETS_BACKEND.search(live) else set()

    @property
    def is_setup(self) -> bool:
        """Whether it only loads tf.js or sets it up."""
        return all(map(_SETTING.fullmatch, _CALLED.findall(self.code)))


def _names(pattern: re.Pattern[str], code: str) -> set[str]:
    groups = (group for match in pattern.finditer(code) for group in match.groups() if group)
    return {name for group in groups for name in re.findall(_NAME, group)}


def pieces_in(comment: Sequence[Line]) -> list[Snippet]:
    """Each run of code, with its typos."""
    inside = (Kind.CODE, Kind.BLANK, Kind.OTHER)
    runs = (list(run) for key, run in itertools.groupby(comment, lambda x: x.kind in inside) if key)
    found = []
    for part in itertools.chain.from_iterable(map(_without_output, runs)):
        at = [index for index, line in enumerate(part) if _is_code(line)]
        piece = Snippet(tuple(part[at[0] : at[-1] + 1] if at else ()))
        is_marked = any(line.text.strip().startswith("^") for line in part)
        statements = "\n".join(line.code for line in piece.lines)
        is_javascript = _JAVASCRIPT.search(statements) or "<script" in piece.text
        if piece.uses_tfjs or (is_javascript and not is_marked and not _WGSL.search(piece.code)):
            found.append(piece)
    return found


def _is_code(line: Line) -> bool:
    if line.kind is Kind.CODE:
        return True
    return bool(_CODE_LIKE.search(line.text[-_LONGEST_LINE:])) and not _OUTPUT.match(line.text)


def _without_output(run: Sequence[Line]) -> Iterator[list[Line]]:
    """Outside a fence, a paragraph with no code in it parts what is around it."""
    part: list[Line] = []
    for is_blank, lines in itertools.groupby(run, lambda line: line.kind is Kind.BLANK):
        paragraph = list(lines)
        if is_blank or paragraph[0].is_fenced or any(map(_is_code, paragraph)):
            part += paragraph
        else:
            yield part
            part = []
    yield part


def joined(pieces: Sequence[Snippet]) -> list[Snippet]:
    """A piece goes with those before it that set tf.js up, or declare a name that it needs."""
    pieces = pieces[:_MAX_PIECES]
    wholes: dict[int, set[int]] = {}
    setup: set[int] = set()
    declarers: dict[str, int] = {}
    groups: list[set[int]] = []
    for index, piece in enumerate(pieces):
        needed = {declarers[name] for name in piece.needed & declarers.keys()}
        wholes[index] = {index}.union(*(wholes[other] for other in needed))
        declarers |= dict.fromkeys(piece.declared, index)
        if piece.is_setup:
            # After a snippet, a setting is more likely its workaround than the next one's start.
            setup |= {index} if not groups else set()
            continue
        whole = wholes[index]
        for group in [group for group in groups if group & whole]:
            if not _clash([pieces[i] for i in group - whole], [pieces[i] for i in whole - group]):
                groups.remove(group)
                whole = whole | group
        groups.append(whole)
    return [
        Snippet(tuple(line for index in sorted(group | setup) for line in pieces[index].lines))
        for group in groups
    ]


def _clash(these: Sequence[Snippet], those: Sequence[Snippet]) -> bool:
    return any(this.declared & that.declared for this in these for that in those)


def inline_snippets(comment: Sequence[Line]) -> list[Snippet]:
    """Code within a sentence, if it makes its own tensors."""
    return [
        Snippet((Line(line.number, " " * match.start(1) + match[1], Kind.MENTION),))
        for line in comment
        if line.kind is not Kind.CODE and len(line.text) < _LONGEST_LINE
        for match in _INLINE.finditer(line.text)
        if _MAKES_TENSOR.search(match[1])
    ][:_MAX_PIECES]
