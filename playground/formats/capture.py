"""What `capture.js` saves: gzip of a line of JSON, then raw buffers. See docs/formats.md."""

import gzip
import io
import itertools
import re
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from playground.core.errors import InvalidInputError, PastLimitError
from playground.core.graph import Setting
from playground.core.repro import Repro
from playground.core.text import parse_json
from playground.engines import TfjsEngine
from playground.engines.tfjs.backends import PACKAGES
from playground.engines.tfjs.versions import NEWEST
from playground.engines.versions import is_exact
from playground.gpu.profiles import builtin, resolve
from playground.sources.models.annotations import one_line
from playground.sources.program.kernels import BACKEND_METHOD

VERSION = 1
# Of the file, and of its values once they are unpacked.
MAX_BYTES = 2**30
_MAX_JSON_BYTES = 2**27
_MARK = b'{"format":"webgl-tensor-playground-capture"'
# A repro holds its capture as the file of this name, and its text opens with this comment.
_FILE = "capture"
_OPENING = "// @capture"
_FLAG = re.compile(r"[A-Z][A-Z0-9_]*")
_LAST_WITH_CLOSURES = "1.7.4"


@dataclass(frozen=True, eq=False)
class Capture:
    # Where it was made: the release, device and flags, as far as those are known.
    setup: Repro
    context_lost: bool
    # Those of capture.js itself, after which it recorded no more.
    errors: tuple[str, ...]
    # One for each engine of tf.js in the app, as `static/recorder/kernels.js` reports it.
    recordings: Sequence[Any]
    buffers: Sequence[memoryview]


def is_capture(data: bytes) -> bool:
    try:
        return zlib.decompressobj(wbits=31).decompress(data[:4096], len(_MARK)) == _MARK
    except zlib.error:
        return False


def describes_capture(source: str) -> bool:
    return source.startswith(_OPENING)


def capture_in(repro: Repro) -> bytes | None:
    return repro.files.get(_FILE) if describes_capture(repro.source) else None


def capture_repro(data: bytes) -> Repro:
    """A repro that shows the capture. Only its first line is read, and so checked."""
    with gzip.open(io.BytesIO(data)) as file:
        header = _header(file)
    setup = _setup(header)
    release = header.get("release") or "of an unknown release"
    about = (
        f"{_OPENING} of an app, on tf.js {one_line(str(release)[:40])}.",
        f"// {one_line(str(header.get('userAgent', ''))[:300])}",
        "// It holds values and shaders, and no code. Lines are those of the app's own source.",
    )
    return Repro(
        "\n".join(about) + "\n", setup.engine, setup.device, setup.options, files={_FILE: data}
    )


def read_capture(data: bytes) -> Capture:
    with gzip.open(io.BytesIO(data)) as file:
        header = _header(file)
        ends = list(itertools.accumulate(header["sizes"], initial=0))
        body = memoryview(_unpacked(file.read, ends[-1] + 1))
    if len(body) != ends[-1]:
        raise _damaged("its values are not as long as it says")
    buffers = [body[start:end] for start, end in itertools.pairwise(ends)]
    errors = header.get("errors")
    return Capture(
        _setup(header),
        header.get("contextLost") is True,
        tuple(one_line(str(error)[:300]) for error in errors) if isinstance(errors, list) else (),
        header["recordings"],
        buffers,
    )


def _header(file: gzip.GzipFile) -> Mapping[str, Any]:
    line = _unpacked(file.readline, _MAX_JSON_BYTES)
    if len(line) == _MAX_JSON_BYTES:
        raise PastLimitError(f"This capture lists more than {_MAX_JSON_BYTES >> 20} MB of steps.")
    match header := parse_json(line, "This capture"):
        case {"version": int(version)} if version > VERSION:
            raise InvalidInputError(
                f"This capture is from a newer version of the playground (format {version}; this "
                f"one reads up to {VERSION}). Update the playground to open it."
            )
        case {"version": 1, "sizes": list(sizes), "recordings": list()}:
            if not all(type(size) is int and size >= 0 for size in sizes):
                raise _damaged("the sizes of its values make no sense")
            if sum(sizes) > MAX_BYTES:
                raise PastLimitError(
                    f"This capture has {sum(sizes) >> 20:,} MB of values, past the limit of "
                    f"{MAX_BYTES >> 20:,} MB. Record it with a smaller budget, or fewer kernels."
                )
            return dict(header)
    raise _damaged("its first line lacks a field")


def _unpacked(read: Callable[[int], bytes], size: int) -> bytes:
    try:
        return read(size)
    except EOFError:
        raise _damaged("its end is missing") from None
    except (OSError, zlib.error):
        raise _damaged("some of its bytes were changed") from None


def _setup(header: Mapping[str, Any]) -> Repro:
    release, flags, emulated = (header.get(key) for key in ("release", "flags", "emulated"))
    if not (isinstance(release, str) and is_exact(release)):
        # A library that bundles tf.js may hide its version, but not the form of its kernels.
        has_closures = any(map(_has_closures, header["recordings"]))
        release = _LAST_WITH_CLOSURES if has_closures else NEWEST
    is_builtin = isinstance(emulated, str) and emulated in builtin()
    device = emulated if is_builtin else header.get("device")
    options: dict[str, Setting] = {
        name: value
        for name, value in (flags.items() if isinstance(flags, dict) else ())
        if _FLAG.fullmatch(name) and isinstance(value, int | float)
    }
    if (backend := header.get("backend")) in tuple(PACKAGES):
        options["backend"] = backend
    profile = resolve(device) if isinstance(device, str | dict) else resolve("native")
    return Repro("", TfjsEngine(release).name, profile.as_device(), options)


def _has_closures(recording: object) -> bool:
    """Nothing in the recording has been checked yet."""
    steps = recording.get("steps") if isinstance(recording, dict) else None
    for step in steps if isinstance(steps, list) else ():
        match step:
            case {"call": {"kernel": str(kernel)}} if kernel.startswith(BACKEND_METHOD):
                return True
    return False


def _damaged(how: str) -> InvalidInputError:
    return InvalidInputError(f"This capture is cut off or damaged: {how}. Save or send it again.")
