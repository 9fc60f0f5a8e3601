"""The Python side of the site: Pyodide, and the bundles of files that the worker unpacks into it.

A bundle is gzip of: a line of JSON that lists `[path, size]`, then the files' bytes in that order.
"""

import gzip
import json
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

from playground.core.resources import PACKAGE, SHADERS
from playground.desktop.site.cache import cached, files_under
from playground.desktop.site.parser import saved_parser
from playground.desktop.site.simd import simd_library
from playground.desktop.site.tools import node, progress
from playground.sources.script.syntax import SAVED_PARSER
from playground.tensor.simd import LIBRARY

_LAUNCHER = Path(__file__).with_name("pyodide.mjs")
_PRECOMPILE = Path(__file__).with_name("precompile.py")
_RECIPE = (Path(__file__), _LAUNCHER, _PRECOMPILE)
_PYODIDE_FILES = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm")

# What a run needs. The other libraries are for the panes, which the command line does without.
_CORE_LIBRARIES = ("google", "lark", "markupsafe", "numpy", "onnx", "segno")
_HOST_ONLY = (
    "playground/desktop/",
    "playground/static/",
    "playground/pytest_plugin.py",
)


def runtime(node_modules: Path, wheels: Path) -> Path:
    """A folder with Pyodide, `core.bin` and `ui.bin`."""
    pyodide = node_modules / "pyodide"

    def build(folder: Path) -> None:
        progress("Compiling the Python libraries for the browser (half a minute, once)…")
        for name in _PYODIDE_FILES:
            shutil.copy(pyodide / name, folder)
        lock = json.loads((pyodide / "pyodide-lock.json").read_bytes())
        (folder / "pyodide-lock.json").write_text(json.dumps({**lock, "packages": {}}))
        with tempfile.TemporaryDirectory() as scratch:
            bytecode, sources = Path(scratch), wheels / "python"
            stdlib = pyodide / "python_stdlib.zip"
            _precompile("precompile_libraries", pyodide, stdlib, sources, bytecode)
            shutil.move(bytecode / stdlib.name, folder)
            files = files_under(bytecode)
            files |= {n: path for n, path in files_under(sources).items() if f"{n}c" not in files}
            core = {n: path for n, path in files.items() if n.startswith(_CORE_LIBRARIES)}
            _write_bundle(folder / "core.bin", core)
            _write_bundle(folder / "ui.bin", {n: files[n] for n in files if n not in core})

    return cached("runtime", (pyodide / "package.json", wheels.name, *_RECIPE), build)


def application(runtime: Path) -> Path:
    """The bundle of our own code."""
    files = files_under(PACKAGE, "playground/") | files_under(SHADERS, "playground/shaders/")
    for place, product in (LIBRARY, simd_library()), (SAVED_PARSER, saved_parser()):
        files[f"playground/{place.relative_to(PACKAGE).as_posix()}"] = product
    # Read once, so that the key and the bundle agree even while a file is being edited.
    contents = {
        name: path.read_bytes()
        for name, path in files.items()
        if not name.startswith(_HOST_ONLY) and (name.count("/") > 1 or name.endswith(".py"))
    }

    def build(folder: Path) -> None:
        progress("Compiling the playground…")
        with tempfile.TemporaryDirectory() as scratch:
            tree = Path(scratch)
            for name, data in contents.items():
                (tree / name).parent.mkdir(parents=True, exist_ok=True)
                (tree / name).write_bytes(data)
            stdlib = runtime / "python_stdlib.zip"
            _precompile("precompile_application", runtime, stdlib, tree, tree)
            found = (path for path in sorted(tree.rglob("*")) if path.is_file())
            _write_bundle(folder / "app.bin", {p.relative_to(tree).as_posix(): p for p in found})

    return cached("application", (runtime.name, *contents, *contents.values()), build) / "app.bin"


def _precompile(task: str, pyodide: Path, stdlib: Path, source: Path, output: Path) -> None:
    mounts = (f"/source={source}", f"/output={output}")
    node(_LAUNCHER, pyodide, stdlib, _PRECOMPILE, task, *mounts, cwd=output)


def _write_bundle(target: Path, files: Mapping[str, Path]) -> None:
    contents = {name: path.read_bytes() for name, path in files.items()}
    index = json.dumps([[name, len(data)] for name, data in contents.items()])
    target.write_bytes(
        gzip.compress(b"".join([index.encode(), b"\n", *contents.values()]), mtime=0)
    )
