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
_FEWEST_TO_BAKE = 2**24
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
    # A draw with fewer multiply-adds takes its sizes as uniforms all the same.
    fewest_to_bake: int = 0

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
        """A network spends its time compiling, so its layers share programs unless told not to."""
        is_long = sum(bool(call.inputs) for call in graph.steps) > _MOST_STEPS_TO_BAKE
        shares = is_long and self.es300 and options.shapes is None
        return replace(self, fewest_to_bake=_FEWEST_TO_BAKE) if shares else self

    @property
    def es300(self) -> bool:
        return self.device.webgl == 2

    @property
    def tile_rows(self) -> int:
        """Tiles depend on the sizes, so they would keep programs from being shared."""
        four_lanes = self.packed and self.storage != "bytes"
        return self.device.render_targets if self.es300 and four_lanes and self.baked else 1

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
        if self.es300 and self.baked and lanes > 1 and (row_length := node.row_length):
            return layout.in_rows_of(row_length, longest)
        return layout
