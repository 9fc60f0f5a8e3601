"""Switch and Merge. Where constants decide a branch, the importer takes it and drops the other."""

from playground.core.graph import Array
from playground.sources.models.topology import ModelNode, Port


class Branches:
    def __init__(self) -> None:
        self._ports: set[Port] = set()
        self._nodes: set[str] = set()

    def decide(self, switch: ModelNode, condition: Array) -> None:
        """A Switch gives its operand as result 0 if the condition is false, else as result 1."""
        self._ports.add(Port(switch.name, 0 if condition.all() else 1))

    def taken_inputs(self, node: ModelNode) -> list[Port]:
        return [p for p in node.inputs if p not in self._ports and p.node not in self._nodes]

    def drops(self, node: ModelNode) -> bool:
        """Whether it lies on a branch that is not taken. Ask of each node after its inputs."""
        taken = len(self.taken_inputs(node))
        if taken < (1 if node.op == "Merge" else len(node.inputs)):
            self._nodes.add(node.name)
        return node.name in self._nodes
