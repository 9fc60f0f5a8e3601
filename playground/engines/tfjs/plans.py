"""Recorded GL calls as one Plan for each step, which the runner can replay."""

import itertools
from collections.abc import Iterator, Sequence

from playground.core.plan import Command, CreateTexture, Draw, FreeTexture, Plan
from playground.engines.tfjs.recording import RecordedStep
from playground.glsl.reader import Glsl

# tf.js gives up on a shader before it shows us a vertex shader or a target.
_VERTEX = """attribute vec2 corner;
attribute vec2 uv;
varying vec2 resultUV;
void main() { gl_Position = vec4(corner, 0.0, 1.0); resultUV = uv; }
"""
_VERTEX_300 = "#version 300 es\n" + _VERTEX.replace("attribute", "in").replace("varying", "out")


def plans_of(steps: Sequence[RecordedStep]) -> list[Plan]:
    made = [
        command.texture
        for step in steps
        for command in (*step.commands, *step.read_commands)
        if isinstance(command, CreateTexture)
    ]
    spare_ids = itertools.count(max(made, default=0) + 1)
    existing: set[int] = set()
    plans = []
    for step in steps:
        commands = [*step.commands, *_failed_draws(step, spare_ids)]
        existing |= _created(commands)
        # Values were read at the end, and by then may lie in a texture that a later step made.
        needed = {texture for command in step.read_commands for texture in _textures(command)}
        if needed - _created(step.read_commands) <= existing:
            commands += step.read_commands
        plans.append(commands)
    return _with_frees(plans)


def _failed_draws(step: RecordedStep, spare_ids: Iterator[int]) -> Iterator[Command]:
    for program in step.programs:
        if not program.ok and program.purpose != "read-back":
            target = next(spare_ids)
            vertex = _VERTEX_300 if Glsl(program.source).webgl == 2 else _VERTEX
            yield CreateTexture(target, 1, 1, "rgba8")
            yield Draw(vertex, program.source, target, {})


def _with_frees(plans: list[list[Command]]) -> list[Plan]:
    last_step = {
        texture: step
        for step, plan in enumerate(plans)
        for command in plan
        for texture in _textures(command)
    }
    for texture, step in last_step.items():
        plans[step].append(FreeTexture(texture))
    return [tuple(plan) for plan in plans]


def _created(commands: Sequence[Command]) -> set[int]:
    return {command.texture for command in commands if isinstance(command, CreateTexture)}


def _textures(command: Command) -> tuple[int, ...]:
    if isinstance(command, Draw):
        return (command.target, *command.samplers.values())
    return (command.texture,)
