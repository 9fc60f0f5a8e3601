"""Under the shader: a variable of the line that the cursor is on, for one element and for all."""

from dataclasses import replace

import numpy as np
from markupsafe import Markup

from playground.app.ui.components import Html, column
from playground.app.ui.focus import Focus
from playground.app.ui.markup import button, choice, count, html, join, number_field
from playground.app.ui.panes.heatmaps import Heatmaps
from playground.app.ui.panes.numbers import coordinates, number
from playground.app.ui.picture import urgency
from playground.app.ui.scene import Scene
from playground.core.errors import InvalidInputError
from playground.core.report import Comparison
from playground.glsl.scan import statement_at
from playground.judge.placement import LANE_NAMES
from playground.tools.probe.reading import LAST_PASS, Probe, Reading, take_reading
from playground.tools.probe.rerun import StepRerun

_VARIABLE_BUTTONS = 3
_OTHERS = "other…"
_COMPONENTS = "xyzw"


class ProbeView:
    def __init__(self, focus: Focus) -> None:
        self._focus = focus
        self._source = ""
        self._line = 0
        # Set together: what was asked, the answer, and the result that it is about.
        self._probe: Probe | None = None
        self._reading: Reading | None = None
        self._result: Comparison | None = None
        # Stands in for the chosen element where the shader does not draw the result.
        self._texel = 0
        self._bar = Html(
            {
                "variable": self._take_variable,
                "other": lambda _, name: self._take_variable(name),
                "close": lambda _: self.close(),
            }
        )
        self._answer = Html(
            {
                "pass": lambda _, text: self._take_pass(int(text)),
                "last": lambda _: self._take_pass(LAST_PASS),
            }
        )
        self._heatmaps = Heatmaps(self._choose, count=4, height=100)
        self._heatmaps.view.visible = False
        self.view = column(self._bar, self._answer, self._heatmaps.view)
        focus.watchers.append(self.follow)

    def offer(self, source: str, line: int) -> None:
        """List the variables that a line can see."""
        self._source, self._line = source, line
        self._show_bar()

    def close(self) -> None:
        self._source = ""
        self._say("")

    def follow(self) -> None:
        """Show the value for the chosen element."""
        if self._probe and self._result is not self._focus.result:
            self._say("")
        if (probe := self._probe) and (reading := self._reading):
            at = self._texel if reading.lanes is None else self._focus.element
            self._heatmaps.point_at(at)
            self._answer.show(self._describe(probe, reading, at))

    def _say(self, text: str) -> None:
        self._probe = self._reading = None
        self._heatmaps.view.visible = False
        self._answer.show(html('<p class="toolbar" role="alert">{}</p>', text) if text else "")
        self._show_bar()

    def _take_variable(self, name: str) -> None:
        if name != _OTHERS and self._source:
            same_line = self._probe and self._probe.line == self._line
            iteration = self._probe.iteration if self._probe and same_line else 1
            self._take(Probe(self._source, self._line, name, iteration))

    def _take_pass(self, iteration: int) -> None:
        if self._probe:
            self._take(replace(self._probe, iteration=iteration))

    def _take(self, probe: Probe) -> None:
        result = self._focus.result
        if not result or not result.tensor.size:
            self._say("This step gives no elements to probe.")
            return

        async def read(rerun: StepRerun) -> None:
            reading = await take_reading(rerun, probe, result)
            if result is self._focus.result and probe.source == self._source:
                self._probe, self._reading, self._result, self._texel = probe, reading, result, 0
                self._heatmaps.view.visible = True
                self._heatmaps.show(_scene(probe, reading))
                self._show_bar()
                self.follow()

        self._focus.look_inside(read, self._say)

    def _choose(self, element: int) -> None:
        if self._reading and self._reading.lanes is None:
            self._texel = element
            self.follow()
        else:
            self._focus.pick(element)

    def _show_bar(self) -> None:
        if not self._source:
            self._bar.show("")
            return
        self._bar.show(
            html(
                '<div class="probe toolbar row" role="group" aria-label="Probe">'
                "<b>Probe line {}</b>{}{}</div>",
                self._line,
                self._variables(),
                button("✕", "close", look="small quiet", title="Close the probe"),
            )
        )

    def _variables(self) -> Markup:
        try:
            names = list(statement_at(self._source, self._line).variables)
        except InvalidInputError:
            return html('<span class="muted">Choose a line inside a function.</span>')
        probe = self._probe
        shown = probe.variable if probe and probe.line == self._line else None
        first, others = names[:_VARIABLE_BUTTONS], names[_VARIABLE_BUTTONS:]
        pieces = [button(name, "variable", name, pressed=name == shown) for name in first]
        if others:
            pieces.append(choice("Other variables", "other", "", [_OTHERS, *others], shown))
        return join(pieces) or html('<span class="muted">It sees no scalar or vector.</span>')

    def _describe(self, probe: Probe, reading: Reading, at: int) -> Markup:
        assert self._focus.result is not None
        place, passes = coordinates(at, reading.passes.shape), int(reading.passes.flat[at])
        values = reading.values[np.unravel_index(at, reading.passes.shape)]
        subject = f"{self._focus.result.name}{place}"
        if reading.lanes is None:
            subject = f"texel {place} of this draw, which is not yet the result"
        elif values.size == len(LANE_NAMES):
            subject += f", which is lane {LANE_NAMES[reading.lanes.flat[at]]} of its texel"
        text = ", ".join(map(number, values))
        value = f"= ({text})" if values.size > 1 else f"= {text}"
        if passes < max(probe.iteration, 1):
            value = f"has no value: line {probe.line} is reached {count(passes, 'time')}"
        return html(
            '<div class="toolbar reading" role="status"><p class="row"><code><b>{}</b> {}</code>{}'
            '</p><p class="muted">On line {}, for {}.{}</p></div>',
            probe.variable,
            value,
            _pass_picker(probe, reading, passes),
            probe.line,
            subject,
            "" if reading.has_value(probe.iteration).all() else " Grey: not reached.",
        )


def _pass_picker(probe: Probe, reading: Reading, passes: int) -> Markup:
    most = int(reading.passes.max())
    if most <= 1 and probe.iteration <= 1:
        return Markup()
    return html(
        '<span class="end row"><span class="muted">Iteration</span>{}'
        '<span class="muted">of {:,}</span>{}</span>',
        number_field("Iteration", "pass", "", probe.iteration or passes, 1, max(most, 1)),
        passes,
        button("Last", "last", pressed=probe.iteration == LAST_PASS),
    )


def _scene(probe: Probe, reading: Reading) -> Scene:
    components = reading.values.shape[-1]
    titles = [probe.variable] if components == 1 else [f".{name}" for name in _COMPONENTS]
    maps = {titles[at]: reading.values[..., at] for at in range(components)}
    unreached = ~reading.has_value(probe.iteration)
    return Scene(
        maps,
        np.asarray(urgency(reading.values).max(axis=-1)),
        greyed=dict.fromkeys(maps, unreached),
        notes={"times reached": reading.passes},
    )
