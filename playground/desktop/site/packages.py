"""Other people's code that goes into the site, fetched through npm and pip from the lock files."""

import re
import shutil
import zipfile
from pathlib import Path

from playground.core.resources import ROOT
from playground.desktop.site import trimming
from playground.desktop.site.cache import cached
from playground.desktop.site.tools import npm, pip, progress

_NPM_LOCKS = (ROOT / "package.json", ROOT / "package-lock.json")
_WHEEL_LOCK = ROOT / "requirements-site.txt"
_TARGET = (
    "--python-version=3.14",
    "--platform=pyemscripten_2026_0_wasm32",
    "--platform=manylinux2014_x86_64",
)

# Files of the wheels that the page fetches, and where it looks for them.
_WEB_FILES = {
    r"bokeh/server/static/js/(bokeh(-widgets)?\.min\.js)": r"bokeh/\1",
    r"panel/dist/(panel\.min\.js)": r"panel/\1",
    r"panel/(dist/(css|assets|bundled/theme|bundled/reactiveesm)/.*)": r"panel/{panel}/\1",
    r"([^/]+)\.dist-info/(?:licenses/)?((?:LICEN[CS]E|COPYING).*)": r"licenses/\1/\2",
}


def node_modules() -> Path:
    def install(folder: Path) -> None:
        progress("Fetching Pyodide and CodeMirror through npm…")
        for lock in _NPM_LOCKS:
            shutil.copy(lock, folder)
        npm("ci", "--omit=dev", "--ignore-scripts", "--no-audit", "--no-fund", cwd=folder)

    return cached("npm", _NPM_LOCKS, install) / "node_modules"


def wheels() -> Path:
    """A folder with `python/`, to import from in Pyodide, and `web/`, to serve."""

    def download(folder: Path) -> None:
        progress("Fetching NumPy, Panel and Bokeh through pip…")
        locked = ("--require-hashes", "--no-deps", "--only-binary=:all:")
        pip("download", *locked, *_TARGET, "-r", _WHEEL_LOCK, "-d", folder)

    def unpack(folder: Path) -> None:
        for wheel in cached("wheels", (_WHEEL_LOCK, *_TARGET), download).glob("*.whl"):
            _unpack(wheel, folder)

    return cached("libraries", (_WHEEL_LOCK, Path(__file__), Path(trimming.__file__)), unpack)


def _unpack(wheel: Path, folder: Path) -> None:
    version = wheel.name.split("-")[1]
    with zipfile.ZipFile(wheel) as archive:
        for name in archive.namelist():
            if name.endswith("/"):
                continue
            if trimming.is_needed(name):
                _write(folder / "python" / name, trimming.trimmed(name, archive.read(name)))
            for pattern, address in _WEB_FILES.items():
                if match := re.fullmatch(pattern, name):
                    target = folder / "web" / match.expand(address.format(panel=version))
                    _write(target, archive.read(name))


def _write(target: Path, content: bytes) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(content)
