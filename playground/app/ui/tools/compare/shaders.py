"""A step's shader in the two runs, as a side-by-side diff."""

from collections.abc import Sequence

from markupsafe import Markup

from playground.app.ui.components import Html
from playground.app.ui.markup import button, hint, html, join, tag
from playground.app.ui.panes.shader import main_program
from playground.core.report import Program
from playground.tools.contrast import DiffRow, Line, StepContrast, changed_span, shader_diff


class ShaderDiff:
    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self._programs: list[tuple[Program, ...]] = []
        self._chosen: list[int] = []
        self.view = Html({"program": self._choose})

    def show(self, step: StepContrast) -> None:
        self._programs = [side.programs for side in step.sides]
        self._chosen = step.telling_programs([main_program(each) for each in self._programs])
        self._paint()

    def _choose(self, choice: str) -> None:
        side, program = map(int, choice.split(":"))
        self._chosen[side] = program
        self._paint()

    def _paint(self) -> None:
        left, right = (
            programs[chosen].source if programs else ""
            for programs, chosen in zip(self._programs, self._chosen, strict=True)
        )
        if hunks := shader_diff(left, right):
            table = html('<table class="diff" aria-label="Shader diff">{}</table>', _hunks(hunks))
            body = html('<div class="hunks" tabindex="0">{}</div>', table)
        else:
            body = hint("The two shaders are the same." if left else "Neither drew with a shader.")
        heads = join(map(self._head, range(len(self._names))))
        template = '<h3 class="padded group">Shaders</h3><div class="padded halves">{}</div>{}'
        self.view.show(html(template, heads, body))

    def _head(self, side: int) -> Markup:
        programs, chosen = self._programs[side], self._chosen[side]
        pieces = [html("<b>{}</b>", self._names[side])]
        if not programs:
            return html('<p class="row">{}{}</p>', join(pieces), tag("no shader"))
        if len(programs) > 1:
            pieces += [
                button(str(index + 1), "program", f"{side}:{index}", pressed=index == chosen)
                for index in range(len(programs))
            ]
        program = programs[chosen]
        pieces.append(html('<span class="mono">{}</span>', program.op))
        if program.read_back:
            pieces.append(tag("read-back"))
        if not program.ok:
            pieces.append(tag("did not build"))
        log = program.log.strip("\0 \n")
        template = '<div><p class="row">{}</p><pre class="driver">{}</pre></div>'
        return html(template, join(pieces), log)


def _hunks(hunks: list[list[DiffRow]]) -> Markup:
    return join(html("<tbody>{}</tbody>", join(map(_row, hunk))) for hunk in hunks)


def _row(row: DiffRow) -> Markup:
    marks = (("−", "bad"), ("+", "good")) if row.changed else (("", ""), ("", ""))
    left, right = _cells(row.left, row.right, *marks[0]), _cells(row.right, row.left, *marks[1])
    return html("<tr>{}{}</tr>", left, right)


def _cells(line: Line | None, opposite: Line | None, sign: str, look: str) -> Markup:
    if line is None:
        return html("<th></th><td></td>")
    number, text = line[0], line[1].strip()
    start, end = changed_span(text, opposite[1].strip()) if opposite else (0, 0)
    # Halved, since tf.js indents deeply and there is half the room.
    indent = " " * (line[1].index(text) // 2)
    code = html("{}{}<mark>{}</mark>{}", indent, text[:start], text[start:end], text[end:])
    return html('<th class="{0}">{1} {2}</th><td class="{0}">{3}</td>', look, number, sign, code)
