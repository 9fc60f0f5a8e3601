"""Sends a Graph to a tf.js release, and turns what was recorded into observations."""

import dataclasses
from collections.abc import AsyncGenerator, Sequence

from playground.core.graph import Array, Graph, Settings
from playground.core.repro import ShaderEdit
from playground.core.trace import Observation
from playground.engines.tfjs.diagnosis import observations, unemulated
from playground.engines.tfjs.frame import Frame
from playground.engines.tfjs.recording import (
    Recording,
    read_recording,
    renumbered,
)
from playground.engines.tfjs.request import Request, check_options
from playground.engines.tfjs.segments import Segment, segments_finding, segments_of
from playground.tensor.primitives.sources import as_dtype


class TfjsObserver:
    def __init__(self, frame: Frame, options: Settings, edits: Sequence[ShaderEdit] = ()) -> None:
        check_options(options)
        self.renderer = ""
        self._frame, self._options, self._edits = frame, options, edits

    async def observe(self, graph: Graph) -> AsyncGenerator[Observation, None]:
        segments = list(segments_of(graph))
        # The values of tensors that a later step needs, by id.
        carried: dict[int, Array] = {}
        for segment in segments:
            request = Request(segment.graph(carried), self._options, graph)
            recording = await self._record(request, segment)
            self.renderer = recording.renderer
            opening = list(request.findings)
            if segment is segments[0]:
                opening += unemulated(recording, self._frame.profile)
                opening += [segments_finding(segments)] if len(segments) > 1 else []
            first = segment.steps.start
            observed = observations(graph, self._frame.profile, recording.steps, first, self._edits)
            for index, seen in enumerate(observed, first):
                for tensor, values in zip(
                    graph.steps[index].results, seen.values or (), strict=False
                ):
                    if values.size == tensor.size:
                        carried[tensor.id] = as_dtype(values, tensor.dtype)
                for tensor in graph.dead_after(index):
                    carried.pop(tensor.id, None)
                findings, opening = (*opening, *seen.findings), []
                yield dataclasses.replace(seen, findings=findings, flags=recording.flags)

    async def _record(self, request: Request, segment: Segment) -> Recording:
        """Of the segment's own steps, numbered as in the whole Graph."""
        count = len(request.graph.steps)
        shift = segment.steps.stop - count
        edits = [
            dataclasses.replace(edit, step=edit.step - shift)
            for edit in self._edits
            if edit.step in segment.steps
        ]
        reply = await self._frame.run(request.payload, request.buffers, edits, request.graph)
        recording = read_recording(reply, count)
        steps = recording.steps[count - len(segment.steps) :]
        shifted = (renumbered(step, shift, segment.steps.start) for step in steps)
        return dataclasses.replace(recording, steps=tuple(shifted))
