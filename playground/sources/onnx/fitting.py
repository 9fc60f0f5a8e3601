"""Looks for open sizes that a model's nodes fit, where the defaults do not."""

from collections.abc import Callable, Iterator, Mapping
from typing import TypeAlias

from playground.core.errors import InvalidInputError
from playground.sources.models.importer import ImportedModel
from playground.sources.onnx.defaults import OTHER_SIZES
from playground.sources.onnx.walk import NodeError

Sizes: TypeAlias = Mapping[str, int]

# A model that no size fits must still be refused soon.
_MAX_TRIES, _MAX_NODES = 64, 10_000


def first_fitting(
    attempt: Callable[[Sizes], ImportedModel], defaults: Sizes, error: InvalidInputError
) -> ImportedModel | None:
    """Keeps each change that gets further than any before, and goes on from there."""
    if not isinstance(error, NodeError):
        return None
    best: Sizes = {}
    furthest, spent, changes = error.nodes_met, 0, _changes(defaults)
    for _ in range(_MAX_TRIES):
        if spent > _MAX_NODES or (change := next(changes, None)) is None:
            break
        try:
            return attempt({**best, **change})
        except NodeError as failure:
            spent += failure.nodes_met
            if failure.nodes_met > furthest:
                best, furthest, changes = {**best, **change}, failure.nodes_met, _changes(defaults)
        except InvalidInputError:
            spent += furthest
    return None


def _changes(defaults: Sizes) -> Iterator[Sizes]:
    """Of each size alone, and of all that have one default, as a picture's sides do."""
    for default, others in OTHER_SIZES.items():
        names = [name for name, size in defaults.items() if size == default]
        for size in others:
            yield from ({name: size} for name in names)
            if len(names) > 1:
                yield dict.fromkeys(names, size)
