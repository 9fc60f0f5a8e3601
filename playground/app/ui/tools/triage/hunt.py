"""A hunt on the engine, device and options that the page is set to."""

from typing import TYPE_CHECKING

import panel as pn
from markupsafe import Markup

from playground.app.ui.components import Html, column, widget
from playground.app.ui.markup import badge, button, count, hint, html, join, tag
from playground.app.ui.session import Session
from playground.app.ui.setup import setup_text
from playground.app.ui.tools.tool import Tool
from playground.app.ui.tools.triage.controls import StartStop, controls
from playground.core.errors import InvalidInputError
from playground.core.report import Verdict
from playground.core.repro import Repro

if TYPE_CHECKING:
    from playground.tools.triage.hunt import Group, Hunt

_SECONDS_FOR_A_FAULT = 60
_MOST_KEPT = 5
_MOST_NAMED_OPS = 6


class HuntTool(Tool):
    title = "Hunt"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        # The latest first, each with where it ran.
        self._hunts: list[tuple[Hunt, str]] = []
        self._ops = widget(
            pn.widgets.TextInput, label="Ops", placeholder="all, or conv2d, pad", width=230
        )
        self._cases = widget(pn.widgets.IntInput, label="Cases", value=200, width=130)
        self._seed = widget(pn.widgets.IntInput, label="Seed", value=0, width=120)
        self._control = StartStop(session, self._start, self._show)
        self._trouble = Html()
        self._results = Html({"open": self._open})
        bar = controls(self._ops, self._cases, self._seed, self._control.view)
        self.view = column(bar, self._trouble, self._results)
        self._show()

    def _start(self) -> None:
        from playground.tools.triage.hunt import Hunt, LocalBench, chosen_ops

        session, numbers = self.session, range(max(self._cases.value or 0, 1))
        try:
            ops = chosen_ops(self._ops.value, session.repro.engine)
            hunt = Hunt(_setup(session.repro), ops, self._seed.value or 0, numbers)
        except InvalidInputError as error:
            self._trouble.show(html('<p class="padded" role="alert">{}</p>', error.message))
            return
        self._trouble.show("")
        earlier = [entry for entry in self._hunts if entry[0].groups]
        self._hunts = [(hunt, setup_text(session.repro)), *earlier][:_MOST_KEPT]

        def tell(text: str, fraction: float) -> None:
            session.progress(text, fraction)
            self._show()

        def on_group(_: "Group") -> None:
            done = sum(group.triaged is not None for group in hunt.groups.values())
            tell("Shrinking the faults…", done / len(hunt.groups))

        async def work() -> None:
            bench = LocalBench(session.host, _SECONDS_FOR_A_FAULT)
            await hunt.search(bench, lambda: tell("Hunting…", hunt.searched / len(numbers)))
            await hunt.shrink(bench, on_group)

        self._control.work(work)

    def _show(self) -> None:
        self._control.show("Start the hunt")
        if not self._hunts:
            text = "A hunt runs generated scripts on the engine, device and options chosen above."
            self._results.show(hint(text))
            return
        hunts = (
            html(
                '<div class="padded triage"><p class="muted"{}>{}: {}</p>{}</div>',
                Markup() if at else Markup(' role="status"'),
                f"Earlier, on {setup}" if at else f"On {setup}",
                hunt.summary(),
                join(_fault(f"{at}:{n}", group) for n, group in enumerate(hunt.groups.values())),
            )
            for at, (hunt, setup) in enumerate(self._hunts)
        )
        self._results.show(join(hunts))

    def _open(self, place: str) -> None:
        at, number = map(int, place.split(":"))
        groups = list(self._hunts[at][0].groups.values())
        self.session.open(groups[number].smallest, run_now=True)


def _setup(repro: Repro) -> Repro:
    """Generated scripts take nothing else from the document on show."""
    return Repro("", repro.engine, repro.device, repro.options)


def _fault(place: str, group: "Group") -> Markup:
    from playground.app.ui.tools.triage.findings import listing
    from playground.tools.triage.remedies import settings_text

    found = group.to_json()
    notes = [
        count(len(group.cases), "case"),
        *map(settings_text, found["workarounds"][:1]),
        *([f"fixed in {found['fixed_in']}"] if found["fixed_in"] else []),
        *([f"cpu: {found['cpu_verdict']}"] if found["cpu_verdict"] else []),
        *([] if group.triaged else ["not shrunk"]),
    ]
    link = found["smallest_link"]
    return html(
        '<section><div class="row">{}<h3>{}</h3>{}{}{}</div><p class="muted">{}</p>{}</section>',
        badge(Verdict(found["verdict"])),
        ", ".join(found["ops"][:_MOST_NAMED_OPS]) + "…" * (len(group.ops) > _MOST_NAMED_OPS),
        join(map(tag, notes)),
        button("Open", "open", place),
        html('<a href="{}" target="_blank">Link</a>', link) if link else "",
        found["smallest_message"],
        listing(found["smallest"]) if group.triaged else "",
    )
