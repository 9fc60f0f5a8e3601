"""What the release's exceptions mean."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace

from playground.core.errors import EngineError
from playground.core.kinds import FindingKind
from playground.core.report import Finding, Verdict
from playground.core.trace import Failure, Observation
from playground.engines.ort.builds import ORT
from playground.engines.webgpu import NO_F16

_NO_KERNEL = re.compile(
    r"cannot resolve operator|Could not find an implementation|is not a registered function/op"
    r"|Failed to find kernel|unsupported|Invalid input type|not (yet )?support|only support"
    # WebGL says so of the form that an op has in a later opset.
    r"|should be float|is not float|not (yet )?implemented|requires \d+ inputs?",
    re.IGNORECASE,
)
_NO_F16 = re.compile(r"requires f16|without 'f16' extension|extension 'f16' is not")
_TOO_LARGE = re.compile(r"outside this GPU's boundaries|bad_alloc|failed to allocate|out of memory")
# No node is to blame for these.
_OF_THE_WHOLE = re.compile(r"IR version|official support for domain|no available backend")
_OPEN_SIZE = re.compile(r"input tensor\[\d+\] check failed: expected shape|null \(reading 'dim'\)")
_MAX_QUOTED = 400


def require_start(error: str | None) -> None:
    """Raises EngineError where the release refused the model as a whole."""
    if error and _OPEN_SIZE.search(error):
        raise EngineError(
            f"the webgl provider takes no model that leaves a size open: {_quote(error)}. Export "
            "it with fixed sizes, or try another backend. To try its nodes at the script's sizes, "
            "add a line to the script that reads a result, such as `await y.data();`"
        )
    if error and _OF_THE_WHOLE.search(error):
        raise EngineError(f"this release of {ORT.label} could not start on it: {_quote(error)}")


def blamed_on(
    culprits: Collection[int], work: Mapping[int, Observation], error: str | None, backend: str
) -> dict[int, Observation]:
    """Only these steps fail, though the browser refuses a whole batch for one node's fault."""
    anywhere = next((seen.failure for seen in work.values() if seen.failure), None)
    blamed = {step: replace(seen, failure=None) for step, seen in work.items()}
    for step in culprits:
        seen = replace(work[step], failure=work[step].failure or anywhere)
        blamed[step] = _explained(seen, step, error or "", backend)
    # One finding tells of a lack that many nodes share.
    for step in sorted(culprits)[1:]:
        found = (f for f in blamed[step].findings if f.kind is not FindingKind.SHADER_F16)
        blamed[step] = replace(blamed[step], findings=tuple(found))
    return blamed


def _explained(seen: Observation, step: int, error: str, backend: str) -> Observation:
    """Of the node that broke the run. It has a failure if a shader or the device said so."""
    if _NO_F16.search(f"{error} {seen.failure and seen.failure.message}"):
        failure = Failure(Verdict.LIMIT, "has a shader that needs shader-f16")
        lack = Finding(FindingKind.SHADER_F16, NO_F16, step=step)
        return replace(seen, failure=failure, findings=(lack,))
    if seen.failure:
        return seen
    if _NO_KERNEL.search(error):
        clause = f"cannot run on the {backend} provider: {_quote(error)}"
        message = f"This release's {backend} provider lacks the op, or this form of it."
        lack = Finding(FindingKind.NO_KERNEL, f"{message} Try another backend.", step=step)
        return replace(seen, failure=Failure(Verdict.ENGINE_ERROR, clause, error), findings=(lack,))
    verdict = Verdict.LIMIT if _TOO_LARGE.search(error) else Verdict.ENGINE_ERROR
    return replace(
        seen, failure=Failure(verdict, f"made {ORT.label} throw: {_quote(error)}", error)
    )


def _quote(text: str) -> str:
    line = " ".join(text.split()).rstrip(".")
    return line if len(line) <= _MAX_QUOTED else line[:_MAX_QUOTED] + "…"
