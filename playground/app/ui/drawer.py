"""Which tool is open. One can be asked for before the tools have loaded."""

from collections.abc import Callable


class Drawer:
    def __init__(self) -> None:
        self.title: str | None = None
        # Whether it was opened to show what became of dropped files.
        self.has_arrival = False
        self.watchers: list[Callable[[], None]] = []

    def show(self, title: str | None, *, arrival: bool = False) -> None:
        """None closes it."""
        self.title, self.has_arrival = title, arrival
        for watcher in self.watchers:
            watcher()
