"""Turns one step after another into GL commands, and keeps track of their textures."""

import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from playground.core.errors import DeviceLimitError
from playground.core.graph import Call, Tensor
from playground.core.kinds import FindingKind
from playground.core.plan import (
    Command,
    CreateTexture,
    Draw,
    FreeTexture,
    Plan,
    ReadTexture,
    Recipe,
)
from playground.engines.own.compiler.fusion import sources, stored_nodes
from playground.engines.own.compiler.layout import Layout
from playground.engines.own.compiler.legalise import Legaliser
from playground.engines.own.compiler.target import Target
from playground.engines.own.compiler.textures import Stored
from playground.engines.own.compiler.writer import VERTEX_SHADERS, Shader, ShaderWriter
from playground.tensor.ops import lower, uses_halves
from playground.tensor.primitives.arithmetic import copy
from playground.tensor.primitives.halves import to_halves
from playground.tensor.primitives.node import Input, Node, in_order
from playground.tensor.primitives.sources import Generated, Upload
from playground.tensor.primitives.tiles import TileRow

# A draw cannot be stopped, and a phone's watchdog resets the GPU after a second or two.
_MULTIPLY_ADDS_IN_A_BAND = 2**27


@dataclass(frozen=True)
class CompiledStep:
    plan: Plan
    results: tuple[Stored, ...]


class Planner:
    def __init__(self, target: Target) -> None:
        self._target = target
        self._texture_ids = itertools.count()
        self._tensors: dict[int, Stored] = {}
        # A reshape shares its input's textures.
        self._holders: Counter[int] = Counter()

    def has(self, tensor: Tensor) -> bool:
        return tensor.id in self._tensors

    def compile(self, call: Call) -> CompiledStep:
        """The commands that make and read the call's results."""
        roots = self._roots(call)
        split = any(self._target.layout(n).slices > 1 for n in in_order(roots))
        try:
            commands, made = self._commands(call, roots, fuse=not split)
        except DeviceLimitError:
            # Fused, it needs too many units; apart, each kernel may fit.
            commands, made = self._commands(call, roots, fuse=False)
        results = tuple(made[root] for root in roots)
        for tensor, stored in zip(call.results, results, strict=True):
            self._tensors[tensor.id] = stored
            self._holders.update(stored.textures)
            commands += map(ReadTexture, stored.textures)
        return CompiledStep(tuple(commands), results)

    def release(self, tensors: Sequence[Tensor]) -> Plan:
        freed = []
        for stored in (self._tensors.pop(tensor.id) for tensor in tensors if self.has(tensor)):
            self._holders.subtract(stored.textures)
            freed += [texture for texture in stored.textures if not self._holders[texture]]
        return tuple(map(FreeTexture, freed))

    def _roots(self, call: Call) -> list[Node]:
        results = [to_halves(node) for node in lower(call)] if uses_halves(call) else lower(call)
        roots = [root.base for root in Legaliser(self._target).rewrite(results)]
        if self._target.storage != "float16":
            return roots
        # A result that the step itself goes on to use must not be rounded before that.
        read = {source for node in in_order(roots) for source in sources(node)}
        return [
            copy(root) if root in read and not isinstance(root, Input) else root for root in roots
        ]

    def _commands(
        self, call: Call, roots: list[Node], *, fuse: bool
    ) -> tuple[list[Command], dict[Node, Stored]]:
        commands: list[Command] = []
        made: dict[Node, Stored] = {}
        shapes = {root: tensor.shape for root, tensor in zip(roots, call.results, strict=True)}
        for node in stored_nodes(roots, fuse=fuse):
            if isinstance(node, Input):
                made[node] = self._tensors[node.tensor]
                continue
            if isinstance(node, TileRow):
                tiles = made[node.inputs[0]]
                made[node] = Stored(tiles.layout, (tiles.textures[node.row],))
                continue
            layout = self._target.layout(node, result=node in shapes)
            textures = tuple(itertools.islice(self._texture_ids, layout.slices * node.targets))
            if isinstance(node, Upload):
                commands += _uploads(node, layout, textures)
            else:
                for at in range(layout.slices):
                    writer = ShaderWriter(call.op, node, made, self._target)
                    shader = writer.write(layout, at, shapes.get(node, node.shape))
                    commands += self._draw(shader, textures[at :: layout.slices], layout)
            made[node] = Stored(layout, textures)
        kept = [made[node] for node in made if node in shapes or isinstance(node, Input)]
        return _freeing_scratch(commands, {t for stored in kept for t in stored.textures}), made

    def _draw(self, shader: Shader, targets: tuple[int, ...], layout: Layout) -> list[Command]:
        device = self._target.device
        if len(shader.samplers) > device.texture_units:
            side = device.max_texture_size
            raise DeviceLimitError(
                f"one draw must read {len(shader.samplers)} textures of at most {side}×{side},"
                f" against {device.texture_units} texture units",
                FindingKind.TEXTURE_UNITS,
            )
        bands = min(-(-shader.multiply_adds // _MULTIPLY_ADDS_IN_A_BAND), layout.height)
        vertex, first, more = VERTEX_SHADERS[device.webgl], targets[0], targets[1:]
        return [
            *(CreateTexture(each, layout.width, layout.height, layout.format) for each in targets),
            Draw(vertex, shader.source, first, shader.samplers, shader.uniforms, bands, more),
        ]


def _uploads(node: Upload, layout: Layout, textures: Sequence[int]) -> list[Command]:
    data = layout.encode(node.values)
    commands: list[Command] = []
    for at, texture in enumerate(textures):
        first, last = layout.span(at)
        recipe = None
        if isinstance(node, Generated) and node.recipe != "gamma":
            recipe = Recipe(
                node.recipe, node.parameters, node.dtype, first, last - first, layout.lanes
            )
        commands.append(
            CreateTexture(texture, layout.width, layout.height, layout.format, data[at], recipe)
        )
    return commands


def _freeing_scratch(commands: list[Command], kept: set[int]) -> list[Command]:
    """Free every other texture right after the last draw that uses it."""
    seen = set(kept)
    backwards: list[Command] = []
    for command in reversed(commands):
        used = command.samplers.values() if isinstance(command, Draw) else ()
        created = [command.texture] if isinstance(command, CreateTexture) else []
        drawn = [command.target, *command.more_targets] if isinstance(command, Draw) else []
        last_uses = {*used, *created, *drawn} - seen
        backwards += [*map(FreeTexture, sorted(last_uses)), command]
        seen |= last_uses
    return backwards[::-1]
