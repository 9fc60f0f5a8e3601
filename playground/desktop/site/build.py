"""Putting the site together. Each part is cached by what it is made from."""

import html
import json
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from string import Template
from typing import TypeAlias

from playground.app.ui.gallery import first_screen
from playground.core.limits import MAX_STEPS
from playground.core.resources import STATIC
from playground.desktop.site import packages, python, releases
from playground.desktop.site.cache import cached, digest, files_under, text_file
from playground.desktop.site.tools import node
from playground.engines import LIBRARIES
from playground.gpu import profiles
from playground.tensor.kernels.table import CALLS

# The file to serve at each address, relative to the site's root.
Site: TypeAlias = Mapping[str, Path]

# The folder of Pyodide and the libraries has their digest in its name.
RUNTIME_PREFIX = "python-"

_BUNDLER = Path(__file__).with_name("esbuild.mjs")
_CAPTURE_BUNDLER = Path(__file__).with_name("capture.mjs")
_ENTRY_POINTS = [STATIC / f"page/{name}.js" for name in ("main", "worker", "service-worker")]
_AS_THEY_ARE = (
    "index.html",
    "icon.svg",
    "scripts.json",
    "es5/fallback.js",
    "es5/int-literal-shim.js",
    "page/shell.css",
    "page/panes.css",
)
_PANE_SCRIPTS = ("bokeh/bokeh.min.js", "bokeh/bokeh-widgets.min.js", "panel/panel.min.js")
_SERVICE_WORKER = "service-worker.js"
# These name the other files.
_WRITTEN_LAST = ("index.html", _SERVICE_WORKER)
_NOT_KEPT_OFFLINE = ("licenses/", *(f"{key}/releases/" for key in LIBRARIES))


def script_groups() -> Mapping[str, list[str]]:
    """The classic scripts, by where they are needed, in the order that they load."""
    groups: dict[str, list[str]] = json.loads((STATIC / "scripts.json").read_bytes())
    return groups


def page_scripts() -> list[str]:
    return [name for group in ("device", "replay", "services") for name in script_groups()[group]]


def build_site(extra_releases: Iterable[str] = (), public_address: str = "") -> Site:
    return with_page(build_parts(extra_releases), public_address)


def build_parts(extra_releases: Iterable[str] = ()) -> Site:
    node_modules, wheels = packages.node_modules(), packages.wheels()
    runtime = python.runtime(node_modules, wheels)
    scripts = (name for group in script_groups().values() for name in group)
    site = {name: STATIC / name for name in (*_AS_THEY_ARE, *scripts)}
    site |= files_under(wheels / "web")
    site |= files_under(runtime, f"{RUNTIME_PREFIX}{runtime.name}/")
    site |= files_under(_bundle("esm", _ENTRY_POINTS, "page"), "page/")
    site |= program_files()
    site["capture.js"] = capture_script()
    site |= _npm_licences(node_modules)
    site |= releases.site_files(extra_releases)
    site["app.bin"] = python.application(runtime)
    return site


def with_page(parts: Site, public_address: str = "") -> Site:
    """Adds the two files that name all the others."""
    site = {**parts, "index.html": _index_page(parts, public_address)}
    addresses = {
        name: _address(site, name)
        for name in site
        if not name.startswith(_NOT_KEPT_OFFLINE) and not name.endswith(_SERVICE_WORKER)
    }
    code = site[f"page/{_SERVICE_WORKER}"].read_text(encoding="utf-8")
    text = f"self.ADDRESSES = {json.dumps(addresses)};\n{code}"
    # It stands at the root, since it answers only for its own folder.
    return {**site, _SERVICE_WORKER: text_file(_SERVICE_WORKER, text)}


def write_site(site: Site, folder: Path) -> None:
    """No file is ever seen half written, or named before it is there."""
    for name in sorted(site, key=lambda name: name in _WRITTEN_LAST):
        target = folder / name
        target.parent.mkdir(parents=True, exist_ok=True)
        unfinished = target.with_name(f".{target.name}.unfinished")
        shutil.copyfile(site[name], unfinished)
        unfinished.replace(target)


def program_files() -> Site:
    """What a frame needs to run a program, beside its classic scripts."""
    bundled = _bundle("iife", [STATIC / "program/main.js"], "program", "recorder")
    return {"frame/program.js": bundled / "main.js"}


def capture_script() -> Path:
    """`capture.js`: the recorder as one line of ES5, for other people's apps."""
    node_modules = packages.node_modules()
    constants = {
        "profiles": {name: profile.emulation for name, profile in profiles.builtin().items()},
        "knownKernels": sorted(CALLS),
        "maxSteps": MAX_STEPS,
    }
    entry_point, text = STATIC / "capture/main.js", json.dumps(constants)

    def build(folder: Path) -> None:
        node(_CAPTURE_BUNDLER, node_modules, entry_point, text, "capture.js", cwd=folder)

    sources = _sources_in("capture", "recorder", "frame", "es5")
    key: tuple[str | Path, ...] = (str(node_modules), _CAPTURE_BUNDLER, text, *sources)
    return cached("scripts", key, build) / "capture.js"


def _sources_in(*folders: str) -> list[Path]:
    return [path for name in folders for path in files_under(STATIC / name).values()]


def _bundle(form: str, entry_points: list[Path], *folders: str) -> Path:
    node_modules = packages.node_modules()

    def build(folder: Path) -> None:
        node(_BUNDLER, node_modules, form, folder, *entry_points, cwd=folder)

    return cached("scripts", (str(node_modules), _BUNDLER, *_sources_in(*folders)), build)


def _npm_licences(node_modules: Path) -> Site:
    found = (*node_modules.glob("*/LICENSE"), *node_modules.glob("@*/*/LICENSE"))
    return {f"licenses/{path.parent.name}/LICENSE": path for path in found}


def _address(site: Site, name: str) -> str:
    """Changes with the file, so that no cache serves parts of two builds."""
    return name if name.startswith(RUNTIME_PREFIX) else f"{name}?v={digest([site[name]])}"


def _index_page(site: Site, public_address: str) -> Path:
    runtime = next(name for name in site if name.endswith("/core.bin")).removesuffix("core.bin")

    def address(name: str) -> str:
        return _address(site, name)

    def bundle(name: str) -> dict[str, str | int]:
        return {"url": address(name), "bytes": site[name].stat().st_size}

    manifest = {
        "worker": address("page/worker.js"),
        "pyodide": runtime,
        **first_screen(),
        "bundles": [bundle(f"{runtime}core.bin"), bundle("app.bin")],
        "paneBundles": [bundle(f"{runtime}ui.bin")],
        "paneScripts": [address(name) for name in _PANE_SCRIPTS],
    }
    services = page_scripts()
    page = Template(site["index.html"].read_text(encoding="utf-8")).substitute(
        manifest=json.dumps(manifest).replace("<", r"\u003c"),
        services="\n".join(f'<script src="{html.escape(address(s))}"></script>' for s in services),
        public_address=html.escape(public_address),
        main=address("page/main.js"),
        shell_style=address("page/shell.css"),
        pane_style=address("page/panes.css"),
    )
    return text_file("index.html", page)
