"""The values of any tensor of a model so far, for a node whose sizes depend on them."""

from playground.core.graph import Array, Call, Tensor
from playground.core.traversal import inputs_first
from playground.sources.models.writer import GraphWriter
from playground.tensor.ops import lower
from playground.tensor.reference import reference_of

# Larger results are dropped after use, and computed again if another node needs them.
_MAX_KEPT = 2**18
_QUANTISES = "Quantize"


class Values:
    def __init__(self, writer: GraphWriter) -> None:
        self._writer = writer
        # Of constants, in their own types.
        self.exact: dict[Tensor, Array] = {}
        self._fed: set[Tensor] = set()
        self._computed: dict[int, Array] = {}

    def note_input(self, tensor: Tensor, values: Array | None = None) -> None:
        """Without values, they come from the step that makes it."""
        self._fed.add(tensor)
        if values is not None:
            self._computed[tensor.id] = values

    def depends_on_input(self, tensor: Tensor) -> bool:
        return not self._fed.isdisjoint(self._sources(tensor))

    def is_unsteady(self, tensor: Tensor) -> bool:
        """Whether it follows a quantisation, which can turn the least rounding into a level."""
        makers = self._makers()
        return any(_QUANTISES in makers[t].op for t in self._sources(tensor) if t in makers)

    def of(self, tensor: Tensor) -> Array:
        makers, at_hand = self._makers(), self._writer.known | self._computed
        order = inputs_first([tensor], lambda t: () if t.id in at_hand else makers[t].inputs)
        calls = {id(makers[t]): makers[t] for t in order if t.id not in at_hand}.values()
        last_reader = {operand: call for call in calls for operand in call.inputs}
        for call in calls:
            values = reference_of(call, lower(call), at_hand)
            for result, array in zip(call.results, values, strict=True):
                at_hand[result.id] = array
                if result.size <= _MAX_KEPT:
                    self._computed[result.id] = array
            for operand in call.inputs:
                if last_reader[operand] is call:
                    del at_hand[operand.id]
        return at_hand[tensor.id]

    def _sources(self, tensor: Tensor) -> list[Tensor]:
        makers = self._makers()
        return inputs_first([tensor], lambda t: makers[t].inputs if t in makers else ())

    def _makers(self) -> dict[Tensor, Call]:
        return {tensor: call for call in self._writer.steps for tensor in call.results}
