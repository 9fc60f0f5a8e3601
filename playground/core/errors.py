"""The errors that reach a user. Anything else that is raised is a bug of ours."""

from dataclasses import dataclass

from playground.core.kinds import FindingKind


@dataclass(frozen=True, order=True)
class Position:
    """A place in the user's text; both count from 1."""

    line: int
    column: int
    # For a step of a captured app, the script that the line is in.
    file: str = ""


class InvalidInputError(Exception):
    """Bad input: the verdict `invalid`. Whoever knows the position adds it with `at`."""

    def __init__(self, message: str, position: Position | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.position = position

    def at(self, position: Position) -> "InvalidInputError":
        return self if self.position else type(self)(self.message, position)


class PastLimitError(InvalidInputError):
    """Input past one of the stated limits. It is refused, and not tried as a program."""


class NotAScriptError(InvalidInputError):
    """JavaScript that the parser does not read exactly. It may well be a sound program."""


class DeviceLimitError(Exception):
    """The device cannot hold or run something: the verdict `limit`."""

    def __init__(self, message: str, kind: FindingKind) -> None:
        super().__init__(message)
        self.message = message
        self.kind = kind


class EngineError(Exception):
    """The engine threw, timed out or lost its context: the verdict `engine-error`."""


class NoWebGLError(EngineError):
    """The browser gave no WebGL context at all."""
