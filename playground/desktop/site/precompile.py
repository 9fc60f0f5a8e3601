"""Runs inside Pyodide during the build: only its own Python can write its bytecode.

Compiling from source would take most of the page's start-up. Modules that neither start-up nor a
model imports stay as source, which is smaller, and so that nothing imported later is missing.
"""

import importlib
import importlib.util
import marshal
import re
import sys
import sysconfig
import zipfile
from pathlib import Path

# The build mounts these.
SOURCE = Path("/source")
OUTPUT = Path("/output")

# Where the worker unpacks the bundles.
SITE_PACKAGES = sysconfig.get_path("purelib")

_AS_WRITTEN, _WITHOUT_DOCSTRINGS = 0, 2

_UNUSED_STDLIB = re.compile(
    r"_pydecimal|_pyio|_pyrepl/|doctest|imaplib|mailbox|multiprocessing/|pdb|pickletools|unittest/"
    r"|http/(cookiejar|server)|pydoc|tarfile|wsgiref/|xml/(dom|etree)/|xmlrpc/"
    r"|(_pydatetime|bdb|compileall|ftplib|modulefinder|optparse|plistlib|poplib|smtplib|trace)\.py"
    r"|(socketserver|wave)\.py|sqlite3/"
    r"|encodings/(cp(?!437|1252)|iso|mac|koi|euc|shift)"
)

_START_UP_IMPORTS = (
    "asyncio base64 dataclasses difflib fractions json string textwrap tomllib unicodedata",
    "importlib.readers importlib.resources importlib.resources._adapters",
    # From source, numpy.ma would look for the docstrings that the rest of NumPy has lost.
    "lark numpy numpy.ma numpy.typing",
    "onnx.onnx_ml_pb2",
    "bokeh.plotting panel.custom panel.io.pyodide panel.theme.native",
)


def precompile_libraries() -> None:
    sys.dont_write_bytecode = True
    sys.path.append(str(SOURCE))
    for name in " ".join(_START_UP_IMPORTS).split():
        importlib.import_module(name)
    _draw_an_image()
    imported = {getattr(module, "__file__", None) for module in list(sys.modules.values())}

    for path in SOURCE.rglob("*.py"):
        if str(path) in imported:
            _write_bytecode(path, path.relative_to(SOURCE).with_suffix(".pyc"), _WITHOUT_DOCSTRINGS)

    stdlib = next(entry for entry in sys.path if entry.endswith(".zip"))
    with (
        zipfile.ZipFile(stdlib) as original,
        zipfile.ZipFile(OUTPUT / "python_stdlib.zip", "w", zipfile.ZIP_DEFLATED) as compiled,
    ):
        for name in original.namelist():
            filename, data = f"{stdlib}/{name}", original.read(name)
            if filename in imported:
                compiled.writestr(f"{name}c", _bytecode(data, filename, _WITHOUT_DOCSTRINGS))
            elif not _UNUSED_STDLIB.match(name):
                compiled.writestr(name, data)


def precompile_application() -> None:
    """Our own source ships beside its bytecode, for readable tracebacks."""
    for path in SOURCE.rglob("*.py"):
        cached = importlib.util.cache_from_source(str(path.relative_to(SOURCE)))
        _write_bytecode(path, Path(cached), _AS_WRITTEN)


def _draw_an_image() -> None:
    """Bokeh and Panel import more on first use."""
    import numpy as np
    import panel as pn
    from bokeh.document import Document
    from bokeh.plotting import figure

    plot, document = figure(), Document()
    plot.image([np.zeros((1, 1))], x=0, y=0, dw=1, dh=1)
    document.add_root(pn.Column(pn.pane.Bokeh(plot), pn.widgets.Select()).get_root(document))
    document.to_json(deferred=False)


def _write_bytecode(source: Path, name: Path, optimize: int) -> None:
    target = OUTPUT / name
    target.parent.mkdir(parents=True, exist_ok=True)
    filename = f"{SITE_PACKAGES}/{source.relative_to(SOURCE)}"
    target.write_bytes(_bytecode(source.read_bytes(), filename, optimize))


def _bytecode(source: bytes, filename: str, optimize: int) -> bytes:
    """An unchecked, hash-based .pyc (PEP 552), which does not depend on file times."""
    code = compile(source, filename, "exec", dont_inherit=True, optimize=optimize)
    flags = (1).to_bytes(4, "little")
    header = importlib.util.MAGIC_NUMBER + flags + importlib.util.source_hash(source)
    return header + marshal.dumps(code)
