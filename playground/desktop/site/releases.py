"""tf.js releases from npm: those that the site ships, and any other on demand."""

import base64
import hashlib
import json
import tarfile
from collections.abc import Iterable
from pathlib import Path

from playground.core.errors import InvalidInputError
from playground.desktop.site.cache import cached
from playground.desktop.site.tools import BuildError, npm, progress
from playground.engines.tfjs import versions

_PACKAGE = "@tensorflow/tfjs"
# The integrity hash of each shipped release's tarball.
SHIPPED: dict[str, str] = json.loads(Path(__file__).with_name("releases.json").read_bytes())
# Every release is under Apache 2.0, but the later packages leave its text out.
_RELEASE_WITH_LICENCE = "0.13.5"
_WANTED = {"package/dist/tf.min.js": "tf.min.js", "package/LICENSE": "LICENSE"}


def site_files(extra_versions: Iterable[str] = ()) -> dict[str, Path]:
    listed = sorted({*SHIPPED, *extra_versions}, key=versions.order)
    licence = fetch(_RELEASE_WITH_LICENCE).with_name("LICENSE")
    files = {"tfjs/releases.json": _listing(listed)}
    for version in listed:
        files[f"tfjs/releases/{version}/tf.min.js"] = fetch(version)
        files[f"tfjs/releases/{version}/LICENSE"] = licence
    return files


def fetch(version: str) -> Path:
    """A release's `tf.min.js`. Nothing from the package is run."""
    versions.require_supported(version)
    key = (version, SHIPPED.get(version, ""))
    return cached("tfjs", key, lambda folder: _download(version, folder)) / "tf.min.js"


def fetch_route(request: object) -> Path:
    """Answers the page's `POST tfjs/fetch`."""
    if not isinstance(request, dict) or not isinstance(request.get("version"), str):
        raise InvalidInputError('Name a release, as in {"version": "4.22.0"}.')
    return fetch(request["version"])


def _download(version: str, folder: Path) -> None:
    progress(f"Fetching tf.js {version}…")
    try:
        npm("pack", "--ignore-scripts", f"{_PACKAGE}@{version}", cwd=folder)
    except BuildError as error:
        if "ETARGET" in str(error):
            raise InvalidInputError(f"There is no tf.js {version} on npm.") from None
        raise BuildError(f"tf.js {version} could not be fetched. {error}") from None
    (tarball,) = folder.glob("*.tgz")
    digest = base64.b64encode(hashlib.sha512(tarball.read_bytes()).digest()).decode()
    if version in SHIPPED and SHIPPED[version] != f"sha512-{digest}":
        raise BuildError(f"npm's tf.js {version} does not have the pinned integrity hash.")
    with tarfile.open(tarball, "r|gz") as archive:
        for member in archive:
            if member.name in _WANTED and (file := archive.extractfile(member)):
                (folder / _WANTED[member.name]).write_bytes(file.read())
    tarball.unlink()
    if not (folder / "tf.min.js").is_file():
        raise InvalidInputError(f"The package of tf.js {version} has no dist/tf.min.js.")


def _listing(listed: list[str]) -> Path:
    def build(folder: Path) -> None:
        (folder / "releases.json").write_text(json.dumps(listed), encoding="utf-8")

    return cached("tfjs-listing", listed, build) / "releases.json"
