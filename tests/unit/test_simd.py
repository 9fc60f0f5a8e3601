"""The SIMD loops against the NumPy that defines them. Only Pyodide can load the loops."""

import re
import shutil
from pathlib import Path

import pytest

from playground.core.resources import PACKAGE
from playground.desktop.site import packages, python
from playground.desktop.site.simd import simd_library
from playground.desktop.site.tools import node
from playground.tensor.simd import LIBRARY

PROPERTY = Path(__file__).with_name("simd_property.py")


@pytest.mark.parametrize("rounds", [4, pytest.param(60, marks=pytest.mark.long)])
def test_every_loop_gives_what_numpy_gives(rounds, tmp_path):
    wheels = packages.wheels()
    runtime = python.runtime(packages.node_modules(), wheels)
    shutil.copytree(PACKAGE, tmp_path / "playground")
    shutil.copy(simd_library(), tmp_path / "playground" / LIBRARY.relative_to(PACKAGE))
    script = tmp_path / "script.py"
    script.write_text(f"import sys\nsys.path += ['/ours', '/theirs']\n{PROPERTY.read_text()}")
    launcher = Path(python.__file__).with_name("pyodide.mjs")
    mounts = f"/ours={tmp_path}", f"/theirs={wheels / 'python'}"
    stdlib = runtime / "python_stdlib.zip"
    called = node(launcher, runtime, stdlib, script, f"checks({rounds})", *mounts, cwd=tmp_path)
    files = re.findall(r'from "(.*)"', (LIBRARY.parent / "index.ts").read_text())
    sources = "".join((LIBRARY.parent / f"{name}.ts").read_text() for name in files)
    assert set(called.split()) == set(re.findall(r"export function (\w+)", sources))
