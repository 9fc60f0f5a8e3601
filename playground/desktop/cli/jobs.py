"""From the arguments that `run` and its kin share to the repros that they describe."""

import argparse
import functools
import math
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from playground.core.cost import check_size
from playground.core.errors import InvalidInputError
from playground.core.graph import Array, Setting
from playground.core.repro import DEFAULT_MAX_DRIFT, Repro
from playground.core.text import decode_text, parse_json, unfenced
from playground.desktop.cli.files import read_file, read_standard_input
from playground.desktop.cli.images import read_images
from playground.desktop.cli.models import model_in_file, model_in_folder
from playground.desktop.site.tools import progress
from playground.engines import is_portable
from playground.formats.capture import capture_in, capture_repro
from playground.formats.inputs import FileKind, identify, read_inputs, read_repro
from playground.formats.link import decode_link
from playground.formats.npy import as_tensor, is_npy, read_feed
from playground.formats.settings import parse_setting, with_engine
from playground.gpu.profiles import builtin
from playground.sources.models.files import Found
from playground.sources.models.inputs import RANGES, Feed, Image
from playground.sources.opening import import_any, read_any
from playground.sources.posts import read_post

_FRAGMENT = re.compile(r"(#|%23)v\d+\.")
_NO_FRAGMENT = (
    "This address does not end in a repro (`#v1.…`): it is another site's, or was cut off. Nothing "
    "is downloaded, so save a report's text or a model as a file, and give that."
)
_AS_INPUT = "Give it to a script or a model with --input NAME=FILE."
_HOW_TO_GIVE = {
    FileKind.SHARD: "Give the model.json or the .onnx file that names it, or their folder.",
    FileKind.TENSOR: _AS_INPUT,
    FileKind.IMAGE: _AS_INPUT,
    FileKind.TFJS_BUILD: "Run a script on it with --engine tfjs@FILE.",
    FileKind.PROFILE: "Run a script under it with --device FILE.",
}


@dataclass(frozen=True)
class Job:
    repro: Repro
    inputs: Mapping[str, Array]
    # The text of the user's own tf.js, for `--engine tfjs@FILE`.
    build: str | None = None
    # Of an INPUT that is a plain file: what a program fetches is served from there.
    folder: Path | None = None


@dataclass(frozen=True)
class Configuration:
    """What the command line says about every input. It wins over what a link says."""

    engine: str | None
    build: str | None
    device: str | Mapping[str, Any] | None
    options: Mapping[str, Setting]
    inputs: Mapping[str, Feed]
    value_range: str | None = None
    max_drift: float | None = None
    allows_code: bool = False
    sizes: Mapping[str, int] = field(default_factory=dict)

    @classmethod
    def read(cls, arguments: argparse.Namespace) -> "Configuration":
        anywhere = cls(
            engine=None,
            build=None,
            device=None,
            options=dict(map(parse_setting, arguments.set)),
            inputs=_read_inputs(arguments),
            value_range=arguments.range,
            max_drift=arguments.max_drift,
            allows_code=arguments.allow_code,
            sizes=dict(arguments.size),
        )
        return anywhere.on(arguments.engine, arguments.device)

    def on(self, engine: str | None, device: str | None) -> "Configuration":
        """Both as they are typed."""
        profile = read_device(device) if device else None
        return replace(self, engine=engine, build=_read_build(engine), device=profile)

    def job(self, argument: str) -> Job:
        """What an INPUT asks for."""
        if names_link(argument):
            if not _FRAGMENT.search(argument):
                raise InvalidInputError(_NO_FRAGMENT)
            return self.apply(decode_link(argument))
        if argument != "-" and os.path.isdir(argument):  # noqa: PTH112  (it never raises)
            return self._model_job(model_in_folder(Path(argument)))
        data = _standard_input() if argument == "-" else read_file(argument)
        name = "Standard input" if argument == "-" else argument
        kind = identify(name, data)
        if kind is FileKind.MODEL:
            return self._model_job(model_in_file(Path(argument), data))
        if kind is FileKind.CAPTURE:
            return self.apply(capture_repro(data))
        if kind is not FileKind.TEXT:
            raise InvalidInputError(f"{name} is {kind}. {_HOW_TO_GIVE[kind]}")
        text = decode_text(data)
        repro = read_repro(text)
        # A link or a saved repro brings its own files, and must not read those around it.
        folder = None if argument == "-" or repro.is_foreign else Path(argument).absolute().parent
        job = self.apply(repro)
        return replace(job, inputs={**read_inputs(text), **job.inputs}, folder=folder)

    def _model_job(self, files: Found) -> Job:
        imported = import_any(read_any(files), self.inputs, self.value_range, self.sizes)
        repro = self._configured(Repro(imported.source, files=imported.files))
        return Job(repro, imported.inputs, self.build)

    def apply(self, repro: Repro) -> Job:
        if self.sizes:
            raise InvalidInputError("--size needs the model's own file: a script has its sizes.")
        has_image = any(isinstance(feed, Image) for feed in self.inputs.values())
        if has_image and self.value_range not in (None, "0..255"):
            warn("--range is for a model's own file. A script gets an image from 0 to 255.")
        inputs = {name: _as_tensor(name, feed) for name, feed in self.inputs.items()}
        repro = self._configured(repro)
        # Even `own` and `native` win over what a post or a capture names.
        given = {name for name in ("engine", "device") if getattr(self, name)}
        if given and (read_post(repro.source) or capture_in(repro)):
            repro = replace(repro, chosen=repro.chosen | given)
        return Job(repro, inputs, self.build)

    def _configured(self, repro: Repro) -> Repro:
        if repro.edits and self.engine not in (None, repro.engine):
            warn(f"the edited shaders are for {repro.engine}, so {self.engine} runs without them.")
        repro = with_engine(repro, self.engine or repro.engine)
        device = repro.device if self.device is None else self.device
        options = {**repro.options, **self.options}
        return replace(
            repro,
            device=device,
            options=options,
            max_drift=repro.max_drift if self.max_drift is None else self.max_drift,
            is_foreign=repro.is_foreign and not self.allows_code,
        )


def add_job_options(
    parser: argparse.ArgumentParser, *, timeout: str = "for each input", has_input: bool = True
) -> None:
    """A command with no INPUT accepts the options that go with one, but does not list them."""
    setup = parser.add_argument_group("where it runs, and how it is judged")
    setup.add_argument(
        "--engine",
        metavar="ENGINE",
        help="own (the built-in WebGL engine, and the default), tfjs@VERSION, tfjs@FILE for your "
        "own tf.min.js, or ort@VERSION for ONNX Runtime Web",
    )
    add_device_options(
        setup,
        settings="a tf.js flag, or an option of the engine, such as backend=webgpu on tfjs and "
        "ort, or storage=float16 on own",
        timeout=timeout,
    )
    _add_input_options(parser.add_argument_group("what it is given"), is_listed=has_input)


def _add_input_options(group: argparse._ArgumentGroup, *, is_listed: bool) -> None:
    def add(name: str, help: str, **declaration: Any) -> None:
        group.add_argument(name, help=help if is_listed else argparse.SUPPRESS, **declaration)

    add(
        "--input",
        action="append",
        default=[],
        metavar="NAME=FILE",
        help="a tensor for the script or the model, from a .npy file or an image; the name `input` "
        "stands for a model's only input",
    )
    add(
        "--size",
        action="append",
        default=[],
        type=_size,
        metavar="NAME=N",
        help="a size that a model leaves open, such as sequence_length=64",
    )
    add(
        "--range",
        choices=RANGES,
        help="the range of a model's float input, when that is an image or noise (default: 0..1)",
    )
    add(
        "--allow-code",
        action="store_true",
        help="run JavaScript that comes in a link or a saved repro; read it first",
    )


def add_device_options(group: argparse._ActionsContainer, *, settings: str, timeout: str) -> None:
    """Those that `capture` takes too. `settings` and `timeout` say what those two mean here."""
    group.add_argument(
        "--device",
        metavar="NAME|FILE",
        help=f"a device to emulate: {', '.join(builtin())}, or a profile's JSON file",
    )
    group.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help=settings)
    group.add_argument(
        "--max-drift",
        type=_share,
        metavar="X",
        help="how far float16 storage may move a result, as a share of its largest magnitude "
        f"(default: {DEFAULT_MAX_DRIFT})",
    )
    group.add_argument(
        "--timeout",
        type=_seconds,
        default=120.0,
        metavar="SECONDS",
        help=f"how long to allow {timeout} (default: %(default)g)",
    )


def with_values_joined(words: Iterable[str]) -> list[str]:
    """argparse takes the value in `--browser-arg --flag` or `--range -1..1` for an option."""
    rest = iter(words)
    return [f"{w}={next(rest, '')}" if w in ("--browser-arg", "--range") else w for w in rest]


def warn(message: str) -> None:
    progress(f"playground: warning: {message}")


@functools.cache
def _standard_input() -> bytes:
    """Read once, for all engines and devices."""
    return read_standard_input()


def names_link(argument: str) -> bool:
    """Whether an INPUT is a link itself, not the name of a file."""
    return bool(_FRAGMENT.search(argument) or "://" in argument) and not _is_file(argument)


def check_output(output: Path, source: str) -> None:
    """Before any work is done for `-o`."""
    if output.is_dir():
        raise InvalidInputError(f"-o takes a file, and {output} is a folder.")
    if output.is_file() and _is_file(source) and output.samefile(source):
        raise InvalidInputError(f"-o {output} would overwrite the input.")


def _is_file(name: str) -> bool:
    try:
        return Path(name).is_file()
    except OSError:
        # A link is often longer than any file name may be.
        return False


def _read_build(engine: str | None) -> str | None:
    if engine is None or is_portable(engine):
        return None
    family, _, file = engine.partition("@")
    if "," in engine and not _is_file(file):
        raise InvalidInputError(f"Give one engine, not {engine!r}. Only `run` takes several.")
    if family != "tfjs" or not _is_file(file):
        raise InvalidInputError(
            f"There is no engine {engine!r}. Give own, an exact version such as tfjs@4.22.0 or "
            "ort@1.31.1, or tfjs@ and the path of a tf.min.js. A backend is --set backend=NAME."
        )
    return decode_text(read_file(file))


def read_device(argument: str) -> str | Mapping[str, Any]:
    if not (_is_file(argument) or Path(argument).suffix == ".json" or "/" in argument):
        return argument
    profile = parse_json(unfenced(decode_text(read_file(argument))), f"The profile {argument}")
    if not isinstance(profile, dict):
        raise InvalidInputError(f"The profile {argument} must be a JSON object.")
    return profile


def _read_inputs(arguments: argparse.Namespace) -> dict[str, Feed]:
    files = {}
    for argument in arguments.input:
        name, _, file = argument.partition("=")
        if not name or not file:
            raise InvalidInputError(f"--input takes NAME=FILE, not {argument!r}.")
        files[name] = file
    contents = {file: read_file(file) for file in files.values()}
    feeds: dict[str, Feed] = {f: read_feed(f, data) for f, data in contents.items() if is_npy(data)}
    images = read_images({f: data for f, data in contents.items() if f not in feeds}, arguments)
    feeds |= {file: Image(pixels) for file, pixels in images.items()}
    return {name: feeds[file] for name, file in files.items()}


def _as_tensor(name: str, feed: Feed) -> Array:
    """A model resizes an image; a script gets the whole of it."""
    if not isinstance(feed, Image):
        return as_tensor(f"The input {name}", feed)
    check_size(f"The image {name}", feed.pixels.shape)
    return feed.pixels.astype(np.float32)


def _size(text: str) -> tuple[str, int]:
    name, _, number = text.rpartition("=")
    if not (name and number.isdecimal()):
        raise argparse.ArgumentTypeError(f"{text!r} is not a name and a size, such as batch=2")
    return name, int(number)


def _share(text: str) -> float:
    try:
        if 0 <= float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a number from 0 up, such as 0.1 for a tenth")


def _seconds(text: str) -> float:
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds above 0")
