"""From the arguments that `run` and its kin share to the repros that they describe."""

import argparse
import functools
import math
import os
from collections.abc import Mapping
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
from playground.engines import is_portable
from playground.formats.capture import capture_in, capture_repro
from playground.formats.inputs import FileKind, identify, read_inputs, read_repro
from playground.formats.link import decode_link
from playground.formats.npy import as_tensor, is_npy, read_feed
from playground.formats.settings import parse_setting, with_engine
from playground.sources.models.files import Found
from playground.sources.models.inputs import RANGES, Feed, Image
from playground.sources.opening import import_any, read_any
from playground.sources.posts import read_post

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
            return self.apply(decode_link(argument))
        if argument != "-" and os.path.isdir(argument):  # noqa: PTH112  (it never raises)
            return self._model_job(model_in_folder(Path(argument)))
        data = _standard_input() if argument == "-" else read_file(argument)
        kind = identify("Standard input" if argument == "-" else argument, data)
        if kind is FileKind.MODEL:
            return self._model_job(model_in_file(Path(argument), data))
        if kind is FileKind.CAPTURE:
            return self.apply(capture_repro(data))
        if kind is not FileKind.TEXT:
            raise InvalidInputError(f"{argument} is {kind}. {_HOW_TO_GIVE[kind]}")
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
        inputs = {name: _as_tensor(name, feed) for name, feed in self.inputs.items()}
        repro = self._configured(repro)
        # Even `own` and `native` win over what a post or a capture names.
        given = {name for name in ("engine", "device") if getattr(self, name)}
        if given and (read_post(repro.source) or capture_in(repro)):
            repro = replace(repro, chosen=repro.chosen | given)
        return Job(repro, inputs, self.build)

    def _configured(self, repro: Repro) -> Repro:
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


def add_job_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--engine", metavar="ENGINE", help="own, tfjs@VERSION, tfjs@FILE or ort@VERSION"
    )
    parser.add_argument(
        "--input",
        action="append",
        default=[],
        metavar="NAME=FILE",
        help="a tensor for the script or the model, from a .npy file or an image",
    )
    parser.add_argument(
        "--size",
        action="append",
        default=[],
        type=_size,
        metavar="NAME=N",
        help="a size that a model leaves open, such as sequence_length=64",
    )
    parser.add_argument(
        "--range",
        choices=RANGES,
        help="of a model's float input, from an image or noise (0..1); write --range=-1..1",
    )
    parser.add_argument(
        "--allow-code", action="store_true", help="run a program from a link or a saved repro"
    )
    add_device_options(parser)


def add_device_options(parser: argparse.ArgumentParser) -> None:
    """Those that `capture` takes too."""
    parser.add_argument("--device", metavar="NAME|FILE", help="a device profile to emulate")
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="an option of the engine, such as backend=webgpu or storage=float16, or a tf.js flag",
    )
    parser.add_argument(
        "--max-drift",
        type=_share,
        metavar="X",
        help="how far narrow storage may move a result, as a share of its largest magnitude "
        f"({DEFAULT_MAX_DRIFT})",
    )
    parser.add_argument(
        "--timeout", type=_seconds, default=120.0, metavar="SECONDS", help="for each input (120)"
    )


@functools.cache
def _standard_input() -> bytes:
    """Read once, for all engines and devices."""
    return read_standard_input()


def names_link(argument: str) -> bool:
    """Whether an INPUT is a link itself, not the name of a file."""
    return ("#" in argument or "://" in argument) and not _is_file(argument)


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
    if family != "tfjs" or not _is_file(file):
        raise InvalidInputError(
            "--engine takes own, tfjs@ or ort@ and an exact version such as tfjs@4.22.0, or tfjs@ "
            f"and the path of a tf.min.js; {engine!r} is none of these."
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
