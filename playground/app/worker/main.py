"""Where `static/page/worker.js` enters Python."""

import functools
import gc
from collections.abc import Callable

from playground.app.worker.host import WorkerHost


def start(post: Callable[..., None], headless: bool) -> Callable[..., None]:
    """Returns the function that takes the page's messages."""
    # Start-up makes much that stays and little garbage, so collecting would only slow it down.
    gc.disable()
    from playground.app.worker.commands import COMMANDS

    host = WorkerHost(post)
    host.handlers |= {name: functools.partial(command, host) for name, command in COMMANDS.items()}
    if not headless:
        # A headless page has not even fetched Panel.
        from playground.app.ui.app import mount

        mount(host)
    gc.freeze()
    gc.enable()
    return host.receive
