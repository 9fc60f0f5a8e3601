"""Runs inside Pyodide during the build: only its own Python can write its bytecode.

Compiling from source would take most of the page's start-up. Modules that start-up does not import
stay as source, which is smaller, and so that nothing imported later is missing.
"""

import importlib
import importlib.util
import marshal
import sys
import sysconfig
import zipfile
from pathlib import Path

# The build mounts these.
SOURCE = Path("/source")
OUTPUT = Path("/output")

# Where the worker unpacks the bundles.
SITE_PACKAGES = sysconfig.get_path("purelib")

START_UP_IMPORTS = (
    "asyncio base64 dataclasses difflib fractions json string textwrap unicodedata",
    "lark numpy numpy.typing",
    "bokeh.plotting panel panel.custom panel.io.pyodide panel.models.esm panel.theme.native",
)


def precompile_libraries() -> None:
    sys.dont_write_bytecode = True
    sys.path.append(str(SOURCE))
    for name in " ".join(START_UP_IMPORTS).split():
        importlib.import_module(name)
    imported = {getattr(module, "__file__", None) for module in list(sys.modules.values())}

    for path in SOURCE.rglob("*.py"):
        if str(path) in imported:
            _write_bytecode(path, path.relative_to(SOURCE).with_suffix(".pyc"))

    stdlib = next(entry for entry in sys.path if entry.endswith(".zip"))
    with (
        zipfile.ZipFile(stdlib) as original,
        zipfile.ZipFile(OUTPUT / "python_stdlib.zip", "w", zipfile.ZIP_DEFLATED) as compiled,
    ):
        for name in original.namelist():
            path, data = f"{stdlib}/{name}", original.read(name)
            if path in imported:
                compiled.writestr(f"{name}c", _bytecode(data, path))
            else:
                compiled.writestr(name, data)


def precompile_application() -> None:
    """Our own source ships beside its bytecode, for readable tracebacks."""
    for path in SOURCE.rglob("*.py"):
        cached = importlib.util.cache_from_source(str(path.relative_to(SOURCE)))
        _write_bytecode(path, Path(cached))


def _write_bytecode(source: Path, name: Path) -> None:
    target = OUTPUT / name
    target.parent.mkdir(parents=True, exist_ok=True)
    filename = f"{SITE_PACKAGES}/{source.relative_to(SOURCE)}"
    target.write_bytes(_bytecode(source.read_bytes(), filename))


def _bytecode(source: bytes, filename: str) -> bytes:
    """An unchecked, hash-based .pyc (PEP 552), which does not depend on file times."""
    code = compile(source, filename, "exec", dont_inherit=True)
    flags = (1).to_bytes(4, "little")
    header = importlib.util.MAGIC_NUMBER + flags + importlib.util.source_hash(source)
    return header + marshal.dumps(code)
