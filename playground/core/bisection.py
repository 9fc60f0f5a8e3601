"""Bisection over questions that take a run to answer."""

from collections.abc import Awaitable, Callable


async def first_where(holds: Callable[[int], Awaitable[bool]], last: int) -> int:
    """A number from 0 to `last` for which it holds, and not for the one before.

    It is taken to hold for `last`. The latest yes was for that number, and the latest no for the
    one before, if they were asked about at all.
    """
    first = 0
    while first < last:
        middle = (first + last) // 2
        if await holds(middle):
            last = middle
        else:
            first = middle + 1
    return last
