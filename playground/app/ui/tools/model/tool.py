"""A network's layers: a verdict each, their errors by depth, and one of them as a repro."""

from collections.abc import Mapping
from dataclasses import dataclass

from markupsafe import Markup

from playground.app.ui.components import Html, column
from playground.app.ui.markup import badge, button, count, html, join, shape_text, tag
from playground.app.ui.results import Results
from playground.app.ui.session import Session
from playground.app.ui.tools.model.loader import Loader
from playground.app.ui.tools.model.plot import DepthPlot
from playground.app.ui.tools.tool import Tool
from playground.core.graph import Array
from playground.core.report import StepReport, Verdict
from playground.core.repro import Repro
from playground.engines import is_portable
from playground.formats.capture import describes_capture
from playground.formats.saved import dump_repro
from playground.sources.models.annotations import is_network
from playground.tools.depth import LayerError, layer_errors, layers_before_run
from playground.tools.extract import extract


@dataclass(frozen=True, eq=False)
class _Extracted:
    name: str
    repro: Repro
    inputs: Mapping[str, Array]


class ModelTool(Tool):
    title = "Model"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._shown: object = ()
        self._extracted: Results[_Extracted] = Results(3)
        self._loader = Loader(session)
        self._plot = DepthPlot(session.go_to_step)
        self._actions = Html(
            {
                "jump": lambda step: session.go_to_step(int(step)),
                "extract": lambda step: session.work(lambda: self._extract(int(step))),
                "inspect": lambda _: session.host.notify("page.closeTool", {}),
                "open": self._open_extracted,
                "download": self._download_extracted,
            }
        )
        self._list = Html({"select": lambda step: session.go_to_step(int(step))})
        self.view = column(self._loader.view, self._plot.view, self._actions, self._list)

    @classmethod
    def presents(cls, repro: Repro) -> bool:
        return is_network(repro.source) or describes_capture(repro.source)

    def refresh(self) -> None:
        session = self.session
        self._loader.refresh()
        # During a run, the last one's layers may be another model's.
        report, graph = None if session.running else session.report, session.graph
        if (report or graph) is not self._shown:
            self._shown = report or graph
            layers = layer_errors(report) if report else layers_before_run(graph) if graph else []
            self._plot.show(layers)
            self._list.show(_layer_list(layers) if layers else "")
        step = session.step if report else None
        self._plot.mark(step.index if step else None)
        self._list.current = str(step.index) if step else ""
        self._actions.show(self._controls(step) if step else "")

    def _controls(self, step: StepReport) -> Markup:
        first = self.session.report and self.session.report.first_divergence
        moves = [button("Show its shader and values", "inspect")]
        if step.call.inputs or step is first:
            moves.append(button("Extract this layer", "extract", step.index))
        if first and step is not first:
            moves.append(button("Go to the first bad layer", "jump", first.index))
        # The banner has the message of the first.
        is_news = step is not first and step.verdict is not Verdict.MATCH
        return html(
            '<div class="padded stack"><div class="row">{}<b class="mono">{}</b>{}</div>{}{}</div>',
            badge(step.verdict),
            step.name,
            join(moves),
            html("<p>{}</p>", step.message) if is_news else "",
            _offer(layer) if (layer := self._extracted.about(self.session.examined)) else "",
        )

    async def _extract(self, index: int) -> None:
        session, document, report = self.session, self.session.examined, self.session.report
        if report is None:
            return

        def on_step(step: StepReport, total: int) -> None:
            session.progress("Running again, up to the layer…", (step.index + 1) / total)

        repro, inputs = await extract(document.repro, session.host, report, index, on_step)
        self._extracted.keep(document, _Extracted(report.steps[index].name, repro, inputs))

    def _open_extracted(self, _: str) -> None:
        if layer := self._extracted.about(self.session.examined):
            self.session.open(layer.repro, layer.inputs, run_now=True)

    def _download_extracted(self, _: str) -> None:
        if not (layer := self._extracted.about(self.session.examined)):
            return
        # A file cannot name a tf.js build that the user picked by hand.
        repro = layer.repro if is_portable(layer.repro.engine) else Repro(layer.repro.source)
        self.session.download("layer.json", dump_repro(repro, layer.inputs))


def _offer(layer: _Extracted) -> Markup:
    size = " It is too large for a link: share the file." if layer.inputs else ""
    return html(
        '<p class="note good" role="status">{} is now a script with its real inputs.{} {} {}</p>',
        layer.name,
        size,
        button("Open it", "open"),
        button("Download the file", "download"),
    )


def _layer_list(layers: list[LayerError]) -> Markup:
    return html(
        '<div class="padded row"><input type="search" data-filter aria-label="Filter layers"'
        ' placeholder="Filter by name, op or verdict"><span class="muted">{}</span></div>'
        '<div class="list layers" aria-label="Layers">{}</div>',
        count(len(layers), "layer"),
        join(_row(depth, layer) for depth, layer in enumerate(layers, start=1)),
    )


def _row(depth: int, layer: LayerError) -> Markup:
    step = layer.step
    errors = f"relative error {layer.own:.2g} · end to end {layer.accumulated:.2g}"
    return html(
        '<button class="item" data-action="select" data-value="{}" title="{}">'
        '<span class="mono path"><bdi>{}</bdi></span> {}'
        ' <span class="muted">{} · {} {} {}</span> <span class="muted">{}</span></button>',
        step.index,
        step.name,
        step.name,
        badge(step.verdict),
        depth,
        step.call.op,
        " ".join(shape_text(tensor.shape) for tensor in step.call.results[:1]),
        tag("fell back to the CPU", "warn") if step.on_cpu else "",
        errors if layer.has_values else "",
    )
