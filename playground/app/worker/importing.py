"""Makes the imports at start-up quicker."""

import contextlib
import gc
from collections.abc import Iterator


@contextlib.contextmanager
def without_collection() -> Iterator[None]:
    """Imports make much that stays and little garbage, so collecting would only slow them down."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
