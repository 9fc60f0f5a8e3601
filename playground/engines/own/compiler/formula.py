"""Writes neighbouring maps as one straight-line function."""

from collections.abc import Callable, Container

from playground.core.graph import DType
from playground.core.traversal import inputs_first
from playground.engines.own.compiler.fusion import sources
from playground.engines.own.compiler.symbols import Names
from playground.tensor.primitives.elementwise import Map
from playground.tensor.primitives.kernel import Kernel, glsl_type, glsl_vector_type, lines
from playground.tensor.primitives.node import Node
from playground.tensor.primitives.sources import Fill


def formula_kernel(
    root: Map, stored: Container[Node], name_of: Callable[[Node], str]
) -> tuple[Kernel, list[Node]]:
    """The kernel, and the nodes that are its operands."""

    def inside(node: Node) -> bool:
        return node is root or (isinstance(node, Map) and node not in stored)

    names = Names()
    local: dict[Node, str] = {}
    values: dict[str, tuple[float, DType]] = {}
    operands, statements = [], []
    ends: list[Node] = [root]
    for node in inputs_first(ends, lambda node: sources(node) if inside(node) else ()):
        if isinstance(node, Map) and inside(node):
            local[node] = names.fresh(node.function.name)
            expression = node.function.glsl.format(*(local[source] for source in sources(node)))
            start = "return" if node is root else f"{glsl_type(node.dtype)} {local[node]} ="
            statements.append(f"{start} {expression};")
        elif isinstance(node, Fill):
            local[node] = names.fresh("SCALAR")
            values[local[node]] = node.uniform
        else:
            local[node] = names.fresh(name_of(node).removesuffix("Value") + "Value")
            operands.append(node)

    reads = tuple(f"operand{number}_" for number in range(len(operands)))
    parameters = ", ".join(f"{glsl_type(node.dtype)} {local[node]}" for node in operands)
    pairs = list(zip(operands, reads, strict=True))
    lanes = (f"formula({', '.join(f'{local[n]}.{lane}' for n in operands)})" for lane in "xyzw")
    kernel = Kernel(
        root.function.name,
        reads,
        f"return formula({', '.join(f'{read}(index)' for read in reads)});",
        lines(
            (f"{glsl_vector_type(n.dtype)} {local[n]} = {read}4(index);" for n, read in pairs),
            "return T4(",
            ",\n".join(lanes),
            ");",
        ),
        values=values,
        helpers={"formula": lines(f"T formula({parameters}) {{", statements, "}")},
    )
    return kernel, operands
