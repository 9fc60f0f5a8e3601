"""The order in which to visit a graph."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

Item = TypeVar("Item", bound=Hashable)


def inputs_first(ends: Iterable[Item], inputs_of: Callable[[Item], Iterable[Item]]) -> list[Item]:
    """The ends and all that they depend on.

    Depth first, so that few results are alive at once; not recursive, since chains get long.
    """
    ordered: list[Item] = []
    seen: set[Item] = set()
    stack = [(end, False) for end in reversed(list(ends))]
    while stack:
        item, is_ready = stack.pop()
        if is_ready:
            ordered.append(item)
        elif item not in seen:
            seen.add(item)
            stack.append((item, True))
            stack.extend((source, False) for source in reversed(list(inputs_of(item))))
    return ordered
