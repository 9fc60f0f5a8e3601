"""The options as they work out on one device."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from playground.core.errors import DeviceLimitError
from playground.core.graph import Graph
from playground.core.kinds import FindingKind
from playground.core.plan import Format
from playground.core.trace import Storage
from playground.engines.own.compiler.layout import Layout
from playground.engines.own.compiler.options import Options
from playground.gpu.capabilities import Capabilities
from playground.tensor.primitives.estimate import FLOAT16_EXACT_INTEGERS, FLOAT32_EXACT_INTEGERS
from playground.tensor.primitives.kernel import LANES
from playground.tensor.primitives.node import Input, Node

_MOST_STEPS_TO_BAKE = 64
# In multiply-adds of one draw.
_FEWEST_TO_BAKE = 2**24
_FEWEST_TO_TILE = 2**20
_FEWEST_TO_VECTORISE = 2**17
# With four channels, and with one.
_FORMATS: Mapping[str, tuple[Format, Format]] = {
    "float32": ("rgba32f", "r32f"),
    "float16": ("rgba16f", "r16f"),
    "int32": ("rgba32i", "r32i"),
    "bytes": ("rgba8", "rgba8"),
}


@dataclass(frozen=True)
class Target:
    device: Capabilities
    storage: Storage
    packed: bool
    # Whether a kernel's form may depend on the sizes.
    baked: bool
    # Whether the run would spend more time compiling than drawing, as a network does.
    saves_compiles: bool = False

    @staticmethod
    def of(device: Capabilities, options: Options) -> "Target":
        renderable: dict[Storage, bool] = {
            "float32": device.renders_float32,
            "float16": device.renders_float16,
            "bytes": True,
        }
        best = next(storage for storage, renders in renderable.items() if renders)
        if not renderable[storage := options.storage or best]:
            message = f"the device cannot render to {storage} textures; try storage={best}"
            raise DeviceLimitError(message, FindingKind.RENDER_TARGET)
        return Target(device, storage, options.layout == "packed", options.shapes != "uniform")

    def for_run(self, graph: Graph, options: Options) -> "Target":
        is_long = sum(bool(call.inputs) for call in graph.steps) > _MOST_STEPS_TO_BAKE
        return replace(self, saves_compiles=is_long and self.es300 and options.shapes is None)

    def bakes(self, multiply_adds: int) -> bool:
        """Whether a draw's sizes are constants. As uniforms, they let layers share a program."""
        return self.baked and (not self.saves_compiles or multiply_adds >= _FEWEST_TO_BAKE)

    def vectorises(self, multiply_adds: int) -> bool:
        """Whether a draw works on whole texels. A loop over lanes compiles in half the time."""
        return not self.saves_compiles or multiply_adds >= _FEWEST_TO_VECTORISE

    @property
    def es300(self) -> bool:
        return self.device.webgl == 2

    def tile_rows(self, multiply_adds: int) -> int:
        """The most targets that a product's draw may fill."""
        if not (self.es300 and self.baked and self.packed and self.storage != "bytes"):
            return 1
        if self.bakes(multiply_adds):
            # Below this, the draw that joins the tiles costs more than they save.
            return self.device.render_targets if multiply_adds >= _FEWEST_TO_TILE else 1
        # One program of four rows serves all of a network's products.
        return min(self.device.render_targets, LANES) if self.vectorises(multiply_adds) else 1

    @property
    def exact_integers(self) -> int:
        stored = {
            "float32": 2**31 if self.es300 else FLOAT32_EXACT_INTEGERS,
            "float16": FLOAT16_EXACT_INTEGERS,
            "bytes": FLOAT32_EXACT_INTEGERS,
        }
        return min(stored[self.storage], 1 << (self.device.int_bits - 1))

    def layout(self, node: Node, *, result: bool = False) -> Layout:
        """Only the results of steps are stored as halves: what lies within one keeps 32 bits."""
        storage: str = self.storage
        if storage == "float16" and not (result or isinstance(node, Input)):
            storage = "float32" if self.device.renders_float32 else "bytes"
        if storage == "float32" and node.dtype != "float32" and self.es300:
            storage = "int32"
        lanes = LANES if self.packed and storage != "bytes" else 1
        format = _FORMATS[storage][lanes == 1 and self.es300]
        longest = self.device.max_texture_size
        layout = Layout.fitted(node.size, node.dtype, format, lanes, longest)
        is_arranged = self.es300 and lanes > 1 and self.bakes(node.multiply_adds)
        if is_arranged and (row_length := node.row_length):
            return layout.in_rows_of(row_length, longest)
        return layout
