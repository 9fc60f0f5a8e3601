"""The one door from Python to the browser.

A method is a function in `Playground.services` on the page. The worker reaches it with a message,
and tests in CPython reach it through Playwright.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol


@dataclass(frozen=True)
class Reply:
    payload: Any
    buffers: Sequence[bytes | memoryview] = ()


class Host(Protocol):
    async def call(
        self, method: str, payload: Mapping[str, Any], buffers: Sequence[bytes | memoryview] = ()
    ) -> Reply:
        """Send strict JSON and raw buffers. What the service throws becomes an EngineError.

        Calls start in the order in which they are made, even if no reply was waited for.
        """
