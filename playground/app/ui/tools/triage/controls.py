"""The bar above a tool whose work takes long: its fields, and a button that starts and stops."""

from collections.abc import Awaitable, Callable

from playground.app.ui.components import Html, row
from playground.app.ui.markup import button
from playground.app.ui.session import Session


def controls(*views: object) -> object:
    bar = row(*views)
    bar.margin = (8, 12)
    return bar


class StartStop:
    def __init__(
        self, session: Session, on_start: Callable[[], None], on_change: Callable[[], None]
    ) -> None:
        """`on_change` is called when work begins and when it ends, and is to call `show`."""
        self._session, self._on_change = session, on_change
        self.is_working = False
        actions = {"start": lambda _: on_start(), "stop": lambda _: session.stop()}
        self.view = Html(actions, sizing_mode="fixed")

    def show(self, label: str, *, is_due: bool = True) -> None:
        """The label is for starting, which stands out if that is the thing to do next."""
        if self.is_working:
            self.view.show(button("Stop and keep", "stop", look=""))
        else:
            self.view.show(button(label, "start", look="primary" if is_due else ""))

    def work(self, job: Callable[[], Awaitable[object]]) -> None:
        async def watched() -> None:
            self.is_working = True
            self._on_change()
            try:
                await job()
            finally:
                self.is_working = False
                self._on_change()

        self._session.work(watched)
