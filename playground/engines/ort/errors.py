"""What the release's exceptions mean."""

import re

from playground.core.errors import EngineError
from playground.core.kinds import FindingKind
from playground.core.report import Finding, Verdict
from playground.core.trace import Failure
from playground.engines.ort.builds import ORT
from playground.engines.webgpu import NO_F16

_NO_KERNEL = re.compile(
    r"cannot resolve operator|Could not find an implementation|is not a registered function/op"
    r"|unsupported (data )?type|Invalid input type|int64 is not supported|Failed to find kernel",
    re.IGNORECASE,
)
_NO_F16 = re.compile(r"requires f16|without 'f16' extension|extension 'f16' is not")
_TOO_LARGE = re.compile(r"outside this GPU's boundaries|bad_alloc|failed to allocate|out of memory")
# No node is to blame for these.
_OF_THE_WHOLE = re.compile(r"IR version|official support for domain|no available backend")
_MAX_QUOTED = 400


def require_start(error: str | None) -> None:
    if error and _OF_THE_WHOLE.search(error):
        raise EngineError(f"this release of {ORT.label} could not start on it: {_quote(error)}")


def explained(
    failure: Failure | None, error: str | None, op: str, backend: str
) -> tuple[Failure, list[Finding]]:
    """Why a node failed. `failure` is what its shaders or the device said, if anything."""
    if _NO_F16.search(f"{error} {failure and failure.message}"):
        lack = Finding(FindingKind.SHADER_F16, NO_F16)
        return Failure(Verdict.LIMIT, "has a shader that needs shader-f16"), [lack]
    if failure:
        return failure, []
    error = error or ""
    if _NO_KERNEL.search(error):
        message = f"This release's {backend} provider has no {op} for this opset or these types."
        clause = f"cannot run on the {backend} provider: {_quote(error)}"
        finding = Finding(FindingKind.NO_KERNEL, f"{message} Try another backend.")
        return Failure(Verdict.ENGINE_ERROR, clause, error), [finding]
    verdict = Verdict.LIMIT if _TOO_LARGE.search(error) else Verdict.ENGINE_ERROR
    return Failure(verdict, f"made {ORT.label} throw: {_quote(error)}", error), []


def _quote(text: str) -> str:
    line = " ".join(text.split()).rstrip(".")
    return line if len(line) <= _MAX_QUOTED else line[:_MAX_QUOTED] + "…"
