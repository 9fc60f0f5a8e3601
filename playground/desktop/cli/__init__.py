"""The `playground` command.

A subcommand is a module: its docstring is its help, `configure(parser)` declares its arguments,
and `main(arguments)` returns its exit status.
"""

import argparse
import importlib.metadata
import io
import logging
import os
import sys
from collections.abc import Sequence

import playwright.async_api as playwright

from playground.core.errors import InvalidInputError, NoWebGLError
from playground.desktop.cli import bench, build, capture, export, hunt, run, serve, triage
from playground.desktop.cli.jobs import warn, with_values_joined
from playground.desktop.driver.browser import NoBrowserError
from playground.desktop.site.tools import BuildError

COMMANDS = {
    "serve": serve,
    "build": build,
    "run": run,
    "capture": capture,
    "triage": triage,
    "hunt": hunt,
    "export": export,
    "bench": bench,
}

_BAD_INPUT, _CANNOT_RUN, _INTERRUPTED, _PIPE_CLOSED = 2, 3, 130, 141
_DESCRIPTION = "Run tf.js code or an ONNX model in a browser, and judge each step against the CPU."
_EPILOG = """\
examples:
  playground serve
  playground run script.js --engine tfjs@4.22.0 --device all
  playground run model.onnx --engine ort@1.31.1 --set backend=webgpu
  playground triage script.js --engine tfjs@3.7.0

exit status:
  0 no fault   1 a fault was found   2 bad input   3 no browser, WebGL or site

`playground COMMAND --help` lists a command's options."""


def main(argv: Sequence[str] | None = None) -> int:
    _open_closed_streams()
    logging.getLogger("asyncio").addFilter(_is_worth_logging)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A message quotes the user's text, which the terminal's encoding may not hold.
        sys.stdout.reconfigure(errors="backslashreplace")
    parser, words = _parser(), sys.argv[1:] if argv is None else argv
    if not words:
        parser.print_help(sys.stderr)
        return _BAD_INPUT
    arguments = parser.parse_args(with_values_joined(words))
    try:
        status: int = COMMANDS[arguments.command].main(arguments)
        sys.stdout.flush()
    except InvalidInputError as error:
        return _fail(error, _BAD_INPUT)
    except (BuildError, NoBrowserError, NoWebGLError) as error:
        return _fail(error, _CANNOT_RUN)
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        _drop_unwritten_output()
        return _PIPE_CLOSED
    except OSError as error:
        _drop_unwritten_output()
        about_file = error.filename and f"Cannot use {error.filename}: {error.strerror}."
        return _fail(about_file or error, _BAD_INPUT)
    return status


def _open_closed_streams() -> None:
    """In this order each gets its own descriptor back, which some file would otherwise take."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            descriptor = os.open(os.devnull, os.O_RDWR)
            os.set_inheritable(descriptor, True)
            setattr(sys, name, os.fdopen(descriptor, mode))


def _drop_unwritten_output() -> None:
    """Python flushes standard output once more as it exits."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """Ctrl+C ends the browser too, which fails the calls to it that nobody waits for any more."""
    error = record.exc_info[1] if record.exc_info else None
    # Playwright raises a bare Exception once its driver is gone.
    is_from_browser = isinstance(error, playwright.Error) or type(error) is Exception
    return not (is_from_browser and "never retrieved" in record.getMessage())


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="playground",
        description=_DESCRIPTION,
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=_version())
    commands = parser.add_subparsers(title="commands", dest="command", required=True)
    for name, module in COMMANDS.items():
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        command.register("action", None, _KeepLast)
        module.configure(command)
    return parser


class _KeepLast(argparse.Action):
    """Stores a value as argparse does, but warns when that drops an earlier one."""

    _is_given = False

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: object,
        option_string: str | None = None,
    ) -> None:
        if self._is_given:
            warn(f"{option_string} is given more than once; its last value is used.")
        self._is_given = True
        setattr(namespace, self.dest, values)


def _version() -> str:
    try:
        return importlib.metadata.version("webgl-tensor-playground")
    except importlib.metadata.PackageNotFoundError:
        return "a source checkout"


def _fail(error: Exception | str, status: int) -> int:
    print(f"playground: {error}", file=sys.stderr)
    return status
