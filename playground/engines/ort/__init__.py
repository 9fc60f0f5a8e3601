"""A real release of ONNX Runtime Web as an engine. Its other half is `static/ort/`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from playground.core.errors import InvalidInputError
from playground.core.graph import Array, Settings
from playground.core.host import Host
from playground.core.repro import Repro, ShaderEdit
from playground.core.trace import Observer, Trace
from playground.engines.engine import LibraryEngine
from playground.engines.ort.builds import ORT
from playground.engines.ort.frame import Frame
from playground.engines.ort.settings import (
    CHOICES,
    applies,
    session_code,
    single_changes,
)
from playground.gpu.profiles import Profile
from playground.sources.onnx.stored import has_onnx


@dataclass(frozen=True)
class OrtEngine(LibraryEngine):
    """Its observer needs protobuf, and so is imported only when it is wanted."""

    library = ORT
    choices = CHOICES
    runs_onnx = True

    def applies(self, option: str, current: Settings) -> bool:
        return applies(option, current)

    def settings_code(self, settings: Settings, current: Settings) -> str:
        return session_code(self.version, {**current, **settings})

    def release_code(self) -> str:
        return f"// Needs {self.label}: npm install --save-exact onnxruntime-web@{self.version}\n"

    def observer(
        self, host: Host, profile: Profile, options: Settings, edits: Sequence[ShaderEdit] = ()
    ) -> Observer:
        from playground.engines.ort.observer import OrtObserver

        return OrtObserver(Frame(host, self.version, profile, options), edits)

    async def trace_of_file(
        self, host: Host, profile: Profile, repro: Repro, inputs: Mapping[str, Array]
    ) -> Trace | None:
        if not has_onnx(repro):
            return None
        from playground.engines.ort.observer import OrtObserver
        from playground.engines.ort.subject import subject_in_file

        frame = Frame(host, self.version, profile, repro.options)
        subject = await subject_in_file(repro, inputs, frame)
        return Trace(subject.graph, OrtObserver(frame, repro.edits, subject))

    async def record(
        self, host: Host, profile: Profile, repro: Repro, inputs: Mapping[str, Array]
    ) -> Trace:
        raise InvalidInputError(
            f"{ORT.label} runs ONNX models, and this is a program. Choose a tf.js release for it, "
            "or give the .onnx file that it loads."
        )

    def workarounds(self, current: Settings, *, long_shots: bool) -> list[Settings]:
        return single_changes(self.version, current)
