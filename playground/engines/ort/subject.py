"""What the engine is to run: a model, and a Graph with a step for each of its nodes."""

import contextlib
import functools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from playground.core.errors import EngineError, InvalidInputError
from playground.core.graph import Array, Graph, Tensor
from playground.core.repro import Repro
from playground.engines.ort.cutting import Cutter
from playground.engines.ort.frame import Frame
from playground.sources.onnx.by_node import node_graph
from playground.sources.onnx.export import write_onnx
from playground.sources.onnx.model import read_onnx
from playground.sources.onnx.stored import MODEL_FILE
from playground.sources.onnx.structure import OnnxNode
from playground.sources.onnx.tensors import saturated


@dataclass(frozen=True, eq=False)
class Subject:
    graph: Graph
    cutter: Cutter
    # By step, in order. The other steps upload an input or a weight.
    node_of: Mapping[int, OnnxNode]
    # These two are by tensor id.
    value_names: Mapping[int, str]
    uploaded: Mapping[int, Array]
    # Whether rounding alone can change the sizes of its outputs.
    is_unsteady: bool = False

    @property
    def outputs(self) -> dict[str, Tensor]:
        """The model's own, by their names in it."""
        tensors = {**self.graph.outputs, **self.results_of(self.node_of)}
        return {name: tensors[name] for name in self.cutter.model.outputs if name in tensors}

    def results_of(self, steps: Iterable[int]) -> dict[str, Tensor]:
        """By their names in the model, which has none for a result that nothing reads."""
        results = (tensor for step in steps for tensor in self.graph.steps[step].results)
        return {name: each for each in results if (name := self.value_names.get(each.id))}

    def fits(self, outputs: Mapping[str, Array]) -> bool:
        """Whether a run's outputs have the shapes that the Graph gives them."""
        return all(x.shape == outputs[n].shape for n, x in self.outputs.items() if n in outputs)

    def by_tensor(self, outputs: Mapping[str, Array]) -> dict[int, Array]:
        results = {**self.outputs, **self.results_of(self.node_of)}.items()
        return {each.id: saturated(outputs[name]) for name, each in results if name in outputs}


async def subject_in_file(repro: Repro, inputs: Mapping[str, Array], frame: Frame) -> Subject:
    """Only a run can tell the shapes that an opaque node gives."""
    # WebGL has no If, and its error must be found at that node.
    read = functools.partial(node_graph, repro, inputs, opens_branches=frame.backend != "webgl")
    nodes, given = read(), {}
    if nodes.wanted:
        task = Cutter(nodes.model, nodes.feeds).giving(nodes.wanted)
        run = await frame.on_wasm().run(task)
        # Some ops exist on WebGPU alone.
        if run.error is not None and frame.backend == "webgpu":
            run = await frame.run(task)
        if run.error is not None:
            raise EngineError(
                f"the playground cannot compute {nodes.wanted[0]}, and this release threw when "
                f"asked for it: {run.error}"
            )
        nodes = read(given := dict(run.outputs))
    if nodes.unsteady:
        run = await frame.run(Cutter(nodes.model, nodes.feeds).giving(nodes.unsteady))
        # Sizes that no node fits come from a fault, which the judge will find before them.
        with contextlib.suppress(InvalidInputError):
            nodes = nodes if run.is_broken else read({**given, **run.outputs})
    return Subject(
        nodes.graph,
        Cutter(nodes.model, nodes.feeds),
        nodes.node_of,
        nodes.value_names,
        nodes.uploaded,
        is_unsteady=bool(nodes.unsteady),
    )


def subject_written_from(graph: Graph) -> Subject:
    written = write_onnx(graph)
    model = read_onnx(MODEL_FILE, written.model)
    nodes = {node.index: node for node in model.nodes}
    node_of = {step: nodes[index] for step, index in written.nodes.items()}
    return Subject(graph, Cutter(model, written.feeds), node_of, written.names, written.uploaded)
