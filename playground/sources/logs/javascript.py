"""Tells which lines of a pasted text are JavaScript, without parsing it: it may have typos."""

import re
from collections.abc import Sequence

_NAME = r"[A-Za-z_$][\w$]*+"
_STATEMENT = re.compile(
    rf"""\s*+(?!gl_|\w++=[\w.]++\ ++(?:===+>|\w++=)|\w*Array\(\d+\)\s*[\[{{])(?:
        (?:export\s+)?(?:const|let|var)\s++(?:[\[{{]|{_NAME}\s*+(?:[=;:,]|$))
      | (?:export\s+)?(?:default\s+)?(?:async\s+)?function\b[\s*]*+[\w$]*+\s*+[(<]
      | (?:export\s+)?(?:default\s+)?class\s++{_NAME}(?:\s++extends\s++[\w$.]++)?\s*+(?:\{{|$)
      | import\s*+(?:[{{*'"(]|{_NAME}(?:,|\s++from\s))
      | export\s++(?:\{{|default\s)
      | (?:if|for|for\ await|while|switch|catch)\s*+\(
      | (?:try|do|else|finally)\s*+\{{
      | (?:(?:await|return|throw|new)\s++){{0,3}}
        {_NAME}(?:\??\.{_NAME}|\[[^]\n]{{0,80}}\])*+(?:\((?!\S+:\d+\)|s\))|\s*+[-+*/|&?]{{0,2}}=(?!=))
      | ;?[(!]\s*+(?:async\b|function\b|\(\)|await\b)
      | ['"]use\ strict
      | //|/\*
    )""",
    re.VERBOSE,
)
_TOKEN = re.compile(r"""//.*|/\*|`|"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|['"].*""")
_CLOSERS = {"`": re.compile(r"(?:[^`\\]|\\.)*+`"), "/*": re.compile(r".*?\*/")}
_FENCE = re.compile(r"\s*+(?:```|~~~)")
_NUMBERS = re.compile(r"(?:[-\d.,e \t]++|\[[-\d.,e ]*+\])++(?<=,)")
_CONTINUES = re.compile(r"(?:[-+*=,?:&|.]|=>)\s*$")
_CONTINUATION = re.compile(r"\s*+(?:\??\.[A-Za-z]|[)\]}]|[+?:]\s|&&|\|\|)")
_SENTENCE = re.compile(r"\s*+(?:[-*>#]++\s|\d+\.\s)?\W{0,3}(?:[^\W\d][\w'’.-]*+[,:]? ){3}[^\W\d]")
_ERROR = re.compile(
    r"\s*+(?:Uncaught |Unhandled |(?:[A-Z]\w{0,20})?Error: .*+(?<![,{(])|ERROR: |WARNING: "
    r"|at \S+ \(|\S{1,200}\d\)? ?: (?:error|warning))"
)


def bare_code(lines: Sequence[str]) -> list[str | None]:
    """Each line of a statement, with its strings emptied and no comments. None for other lines."""
    found: list[str | None] = []
    depth, closer, is_unfinished = 0, None, False
    for line in lines:
        if depth and not closer and _NUMBERS.fullmatch(line):
            # Most of a large script is this.
            found.append(line)
            continue
        if _FENCE.match(line):
            code = None
        elif closer or _STATEMENT.match(line):
            code, closer = _without_text(line, closer)
        elif depth > 0 or is_unfinished or (found and found[-1] and _CONTINUATION.match(line)):
            code, closer = _without_text(line, None)
            # A bracket that was never closed must not swallow the rest of a post.
            if _ERROR.match(line) or (_SENTENCE.match(code) and not re.search(r"[;{(=]", code)):
                code = None
        else:
            code = None
        if code is None:
            depth, closer, is_unfinished = 0, None, False
        elif code.strip():
            depth = max(0, depth + sum(map(code.count, "([{")) - sum(map(code.count, ")]}")))
            is_unfinished = bool(_CONTINUES.search(code[-80:].rstrip()))
        found.append(code)
    return found


def _without_text(line: str, closer: re.Pattern[str] | None) -> tuple[str, re.Pattern[str] | None]:
    """`closer` ends a template or a comment that is open: before the line, and after it."""
    pieces: list[str] = []
    start = 0
    while True:
        if closer:
            if not (end := closer.match(line, start)):
                return "".join(pieces), closer
            start = end.end()
        if not (token := _TOKEN.search(line, start)):
            return "".join([*pieces, line[start:]]), None
        pieces += [line[start : token.start()], "" if token[0][0] == "/" else '""']
        start, closer = token.end(), _CLOSERS.get(token[0])
