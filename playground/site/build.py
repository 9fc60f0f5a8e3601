"""Putting the site together. Each part is cached by what it is made from."""

import html
import json
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from string import Template
from typing import TypeAlias

from playground.resources import STATIC
from playground.site import packages, python, releases
from playground.site.cache import cached, digest, files_under
from playground.site.tools import node
from playground.ui.gallery import examples

# The file to serve at each address, relative to the site's root.
Site: TypeAlias = Mapping[str, Path]

_BUNDLER = Path(__file__).with_name("esbuild.mjs")
_ENTRY_POINTS = (STATIC / "page/main.js", STATIC / "page/worker.js")
_PANE_SCRIPTS = ("bokeh/bokeh.min.js", "bokeh/bokeh-widgets.min.js", "panel/panel.min.js")


def build_site(extra_releases: Iterable[str] = ()) -> Site:
    node_modules, wheels = packages.node_modules(), packages.wheels()
    runtime = python.runtime(node_modules, wheels)
    site = {
        name: path
        for name, path in files_under(STATIC).items()
        if not name.endswith(".d.ts") and not (name.startswith("page/") and name.endswith(".js"))
    }
    site |= files_under(wheels / "web")
    site |= files_under(runtime, f"python-{runtime.name}/")
    site |= files_under(_bundle_scripts(node_modules), "page/")
    site |= _npm_licences(node_modules)
    site |= releases.site_files(extra_releases)
    site["app.bin"] = python.application(runtime)
    site["index.html"] = _index_page(site, f"python-{runtime.name}/")
    return site


def write_site(site: Site, folder: Path) -> None:
    """The index goes last, so that it never names a file which is not there yet."""
    for name in sorted(site, key=lambda name: name == "index.html"):
        target = folder / name
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(site[name], target)


def _bundle_scripts(node_modules: Path) -> Path:
    def build(folder: Path) -> None:
        node(_BUNDLER, node_modules, folder, *_ENTRY_POINTS, cwd=folder)

    sources = files_under(STATIC / "page").values()
    return cached("scripts", (str(node_modules), _BUNDLER, *sources), build)


def _npm_licences(node_modules: Path) -> Site:
    found = (*node_modules.glob("*/LICENSE"), *node_modules.glob("@*/*/LICENSE"))
    return {f"licenses/{path.parent.name}/LICENSE": path for path in found}


def _index_page(site: Site, runtime: str) -> Path:
    def address(name: str) -> str:
        """Changes with the file, so that no cache serves parts of two builds."""
        return f"{name}?v={digest([site[name]])}"

    def bundle(name: str, url: str) -> dict[str, str | int]:
        return {"url": url, "bytes": site[name].stat().st_size}

    core, ui = f"{runtime}core.bin", f"{runtime}ui.bin"
    manifest = {
        "worker": address("page/worker.js"),
        "pyodide": runtime,
        "example": examples()[0].repro.source,
        "bundles": [bundle(core, core), bundle("app.bin", address("app.bin"))],
        "paneBundles": [bundle(ui, ui)],
        "paneScripts": [address(name) for name in _PANE_SCRIPTS],
    }
    services = json.loads(site["services.json"].read_bytes())
    page = Template(site["index.html"].read_text(encoding="utf-8")).substitute(
        manifest=json.dumps(manifest).replace("<", r"\u003c"),
        services="\n".join(f'<script src="{html.escape(address(s))}"></script>' for s in services),
        main=address("page/main.js"),
        shell_style=address("page/shell.css"),
        pane_style=address("page/panes.css"),
    )

    def build(folder: Path) -> None:
        (folder / "index.html").write_text(page, encoding="utf-8")

    return cached("index", [page], build) / "index.html"
