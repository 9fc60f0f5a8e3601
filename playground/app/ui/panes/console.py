"""What a program logged, as text."""

from playground.app.ui.components import Html
from playground.app.ui.markup import count, html
from playground.app.ui.session import Session


class ConsolePane:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.view = Html()

    def refresh(self) -> None:
        report = self._session.report
        if not report or not report.console:
            self.view.show("")
            return
        self.view.show(
            html(
                '<details class="console" open><summary>Console, {}</summary>'
                '<pre role="log" aria-label="Console" tabindex="0">{}</pre></details>',
                count(len(report.console), "message"),
                "\n".join(report.console),
            )
        )
