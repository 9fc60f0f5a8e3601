"""Where `static/page/worker.js` enters Python."""

import functools
from collections.abc import Callable

from playground.app.worker.importing import without_collection


def start(post: Callable[..., None], headless: bool) -> Callable[..., None]:
    """Returns the function that takes the page's messages."""
    with without_collection():
        from playground.app.worker.commands import COMMANDS
        from playground.app.worker.host import WorkerHost

        host = WorkerHost(post)
        host.handlers |= {name: functools.partial(each, host) for name, each in COMMANDS.items()}
        if not headless:
            from playground.app.ui.app import mount

            mount(host)
    return host.receive
