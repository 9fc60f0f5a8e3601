"""What a program's `// @expect y expected` comments say that its steps should give."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from playground.core.errors import InvalidInputError
from playground.core.graph import Array, Given, Graph, Witness
from playground.sources.program.kernels import Kernel
from playground.sources.program.text import Expectation


@dataclass(frozen=True)
class _Place:
    step: int
    # Among the step's results.
    number: int


class Expectations:
    def __init__(self, graph: Graph, kernels: Sequence[Kernel]) -> None:
        self._values = [
            tuple(values for values in kernel.values if values is not None) for kernel in kernels
        ]
        places = {
            tensor.id: _Place(step, number)
            for step, kernel in enumerate(kernels)
            if len(self._values[step]) == len(kernel.results)
            for number, tensor in enumerate(kernel.results)
        }
        ids = {name: id_ for id_, name in graph.names.items()}
        ids |= {name: tensor.id for name, tensor in graph.outputs.items()}
        self._places = {name: places[id_] for name, id_ in ids.items() if id_ in places}
        self._expected: dict[_Place, Array] = {}

    def add(self, expectation: Expectation) -> None:
        if mistake := self._mistake_in(expectation.names):
            raise InvalidInputError(f"`// @expect` {mistake}.", expectation.position)
        subject, standard = (self._places[name] for name in expectation.names)
        self._expected[subject] = self._values[standard.step][standard.number]

    def over(self, given: Mapping[int, Given]) -> dict[int, Given]:
        """By step. A result that no comment names keeps what `given` has, or its own values."""
        merged = dict(given)
        for place, expected in self._expected.items():
            step = place.step
            values = list(merged[step].values if step in merged else self._values[step])
            values[place.number] = expected
            merged[step] = Given(tuple(values), Witness.EXPECT)
        return merged

    def _mistake_in(self, names: Sequence[str]) -> str | None:
        if len(names) != 2:
            return "takes two tensors' names, as in `// @expect y expected`"
        if unknown := [name for name in names if name not in self._places]:
            return f"names {unknown[0]}, which is not one of the program's tensors"
        if self._places[names[0]] in self._expected:
            return f"names {names[0]} again. A name stands only for its last tensor"
        return None
