"""How a program ended, and what to tell its author."""

import enum
import re
from collections.abc import Sequence
from dataclasses import dataclass

from playground.core.errors import InvalidInputError, Position
from playground.sources import onnx_runtime
from playground.sources.program.text import ProgramText
from playground.sources.script.values import suggestion
from playground.tensor import ops

# How long a program may go without running a kernel.
STALLED_SECONDS = 10
# Every result is kept until the program ends, in the frame and again in Python.
MAX_RECORDED_ELEMENTS = 2**27

_CAPTURE = "To debug a whole app, with its libraries and its camera, use `playground capture`."
_NOT_A_FUNCTION = re.compile(r"(?:(tf)\.([\w.]+)|.*\.(\w+)) is not a function")
_OTHER_BACKEND = re.compile(r"Backend (?:name|type) '(\w+)' not found")
_NO_TENSOR_YET = "Give a custom kernel's result to `tf.engine().makeTensorFromTensorInfo` first."
_READS = ("print", "data", "dataSync", "array", "arraySync")
_PYTHON = re.compile(r"^(?:import [\w.]+(?: as \w+)?|from [\w.]+ import .*|def \w+\(.*:)\r?$", re.M)
_EXPORT = "Convert its model for tf.js or export it as ONNX, and give that."
_MAX_QUOTED = 400


class EndingKind(enum.StrEnum):
    DONE = "done"
    # It awaits something that will never come, such as a click.
    WAITING = "waiting"
    ENDLESS = "endless"
    STEPS = "steps"
    MEMORY = "memory"
    LIMIT = "limit"
    SYNTAX = "syntax"
    EXCEPTION = "exception"
    NEEDS_APP = "needs-app"
    # It ran on other data than the user gave.
    UNUSED_INPUT = "unused-input"


@dataclass(frozen=True)
class UndefinedName:
    name: str
    # What it was imported from.
    library: str | None
    # Whether it has methods called on it, as a library has.
    is_object: bool


@dataclass(frozen=True)
class Ending:
    kind: EndingKind
    position: Position
    # Of the error, for the kinds that have one; or the name of the unused input.
    name: str = ""
    message: str = ""
    # The step that threw it.
    step: int | None = None
    # Whether the program caught it, logged it, and went on to other kernels.
    was_survived: bool = False
    undefined_names: Sequence[UndefinedName] = ()
    missing_files: Sequence[str] = ()

    @property
    def is_cut_short(self) -> bool:
        """Whether it was stopped for its length alone, so that what it did may well be right."""
        return self.kind in (EndingKind.STEPS, EndingKind.MEMORY)

    @property
    def lacks_names(self) -> bool:
        names = (each.name for each in self.undefined_names)
        return self.name == "ReferenceError" and any(name in self.message for name in names)

    def explain(self, text: ProgramText, engine: str, steps: int) -> str:
        match self.kind:
            case EndingKind.DONE:
                return f"The program ran no kernel, and left no tensor. {_why_idle(text)}"
            case EndingKind.WAITING:
                return f"The program waits for something that never comes here. {_way_on(text)}"
            case EndingKind.ENDLESS:
                return (
                    f"The program went on for {STALLED_SECONDS} seconds without running a kernel,"
                    " and was stopped as an endless loop."
                )
            case EndingKind.STEPS:
                return (
                    f"The program was stopped at the limit: only its first {steps:,} steps are"
                    " judged."
                )
            case EndingKind.MEMORY:
                return (
                    f"The program was stopped at the limit of {MAX_RECORDED_ELEMENTS:,} recorded"
                    f" elements: only its first {steps:,} steps are judged."
                )
            case EndingKind.NEEDS_APP:
                needs = f"The program needs {self._quoted}, which it cannot have here."
                return f"{needs} {_way_on(text)}"
            case EndingKind.UNUSED_INPUT:
                return (
                    f"The program never took the input {self.name}. Leave that name undefined, or"
                    f" define it by itself, as in `const {self.name} = …`."
                )
            case EndingKind.SYNTAX if _PYTHON.search(text.code):
                return f"This is Python, and only JavaScript runs here. {_EXPORT}"
            case EndingKind.SYNTAX | EndingKind.LIMIT:
                return f"{self._quoted}."
            case EndingKind.EXCEPTION:
                return self._exception(text, engine)

    @property
    def _quoted(self) -> str:
        line = " ".join(self.message.split()).rstrip(".")
        return line if len(line) <= _MAX_QUOTED else f"{line[:_MAX_QUOTED]}…"

    def _exception(self, text: ProgramText, engine: str) -> str:
        if self.lacks_names:
            return _undefined(self.undefined_names, text)
        threw = f"The program threw {self.name or 'a value'}: {self._quoted}."
        if match := _NOT_A_FUNCTION.match(self.message):
            if match[3] in _READS:
                return f"{threw} {_NO_TENSOR_YET}" if text.backend_of_own_shaders else threw
            if missing := _missing_op(match[2] or match[3], engine, chained=not match[1]):
                return missing
        elif match := _OTHER_BACKEND.match(self.message):
            return unknown_backend(match[1])
        return " ".join([threw, *map(missing_file, self.missing_files[:1])])


def unknown_backend(name: object) -> str:
    return (
        f"The tf.js engine runs the webgl, webgpu, wasm and cpu backends, not '{name}'. "
        "Set backend=webgl to run this on WebGL."
    )


def missing_file(address: str) -> str:
    return (
        f"No file came with the program for {address[:200]}. It has no network: drop the file on"
        " the page, or put it in the program's folder."
    )


def _way_on(text: ProgramText) -> str:
    """capture.js sees only tf.js."""
    whole = text.markup or text.code
    return onnx_runtime.advice_for(whole) if onnx_runtime.is_named_in(whole) else _CAPTURE


def _why_idle(text: ProgramText) -> str:
    if text.libraries:
        return f"Its script {text.libraries[0]} is not loaded here. {_way_on(text)}"
    return "If its work is in a function or behind a button, call that."


def _undefined(names: Sequence[UndefinedName], text: ProgramText) -> str:
    listed = [f"`{n.name}`" + (f" (from {n.library})" if n.library else "") for n in names]
    if len(listed) > 1:
        said = f"{', '.join(listed[:-1])} and {listed[-1]} are not defined."
    elif names[0].library:
        said = f"{listed[0]} is not defined."
    else:
        others = set(re.findall(r"[A-Za-z_$][\w$]*", text.code)) - {names[0].name}
        said = f"{listed[0]} is not defined.{suggestion(names[0].name, sorted(others))}"
    needs_app = text.libraries or any(each.library or each.is_object for each in names)
    return f"{said} {_way_on(text)}" if needs_app else said


def _missing_op(name: str, engine: str, *, chained: bool) -> str | None:
    try:
        ops.find(name, chained=chained)
    except InvalidInputError as error:
        # What has no such method need not have been a tensor.
        return None if chained and not error.message.endswith("?") else error.message
    return None if chained else f"{engine} has no tf.{name}."
