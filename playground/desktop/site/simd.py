"""Compiles the reference's SIMD loops into a library that Pyodide loads as it does NumPy's."""

from pathlib import Path

from playground.desktop.site import packages
from playground.desktop.site.cache import cached
from playground.desktop.site.tools import node
from playground.tensor.simd import LIBRARY

_FLAGS = ("--enable", "simd", "--runtime", "stub", "--importMemory", "--noExportMemory", "-O3")
_HEADER_BYTES = 8
# Emscripten wants this section first. It asks for no static memory and no table.
_DYLINK = b"\x00\x0f\x08dylink.0\x01\x04\x00\x00\x00\x00"


def simd_library() -> Path:
    compiler = packages.node_modules() / "assemblyscript"

    def build(folder: Path) -> None:
        output = folder / LIBRARY.name
        node(compiler / "bin/asc.js", "index.ts", "--outFile", output, *_FLAGS, cwd=LIBRARY.parent)
        module = output.read_bytes()
        output.write_bytes(module[:_HEADER_BYTES] + _DYLINK + module[_HEADER_BYTES:])

    sources = sorted(LIBRARY.parent.glob("*.ts"))
    key = (compiler / "package.json", Path(__file__), *sources)
    return cached("simd", key, build) / LIBRARY.name
