"""Libraries' releases from npm: those that the site ships, and any other on demand."""

import base64
import hashlib
import json
import tarfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from playground.core.errors import InvalidInputError
from playground.core.resources import STATIC
from playground.desktop.site.cache import cached, text_file
from playground.desktop.site.tools import BuildError, npm, progress
from playground.engines import LIBRARIES
from playground.engines.library import Library
from playground.engines.tfjs.published import TFJS
from playground.engines.versions import order

# By npm package and version, the integrity hash of each tarball that is shipped.
_PINS: dict[str, dict[str, str]] = json.loads(Path(__file__).with_suffix(".json").read_bytes())


def shipped(library: Library = TFJS) -> list[str]:
    return list(_PINS[next(iter(library.packages(library.published[-1])))])


def site_files(extra: Iterable[str] = ()) -> dict[str, Path]:
    """Each of `extra` is an engine's name, or a version of tf.js."""
    listed = {library: shipped(library) for library in LIBRARIES.values()}
    for name in extra:
        key, _, version = name.rpartition("@")
        if key and key not in LIBRARIES:
            raise InvalidInputError(f"{name[:60]} is no release of {' or '.join(LIBRARIES)}.")
        library = LIBRARIES.get(key, TFJS)
        library.require_supported(version)
        listed[library].append(version)
    files = {}
    for library, versions in listed.items():
        listing = json.dumps(sorted(set(versions), key=order))
        files[f"{library.key}/releases.json"] = text_file("releases.json", listing)
        for version in versions:
            folder = f"{library.key}/releases/{version}"
            files[f"{folder}/LICENSE"] = STATIC / f"licenses/{library.key}.txt"
            for names in library.packages(version).values():
                files |= {f"{folder}/{name}": fetch(version, library, name) for name in names}
    return files


def fetch(version: str, library: Library = TFJS, file: str | None = None) -> Path:
    """A file of a release, by default its first. Nothing from a package is run."""
    library.require_supported(version)
    for package, names in library.packages(version).items():
        if file is None or file in names:
            folder = _unpacked(f"{library.label} {version}", package, version, names)
            return folder / (file or names[0])
    raise InvalidInputError(f"{library.label} {version} has no {str(file)[:60]}.")


def fetch_route(library: Library, request: object) -> Path:
    """Answers the page's `POST tfjs/fetch` and `POST ort/fetch`."""
    match request:
        case {"version": str(version), "file": str(file)}:
            return fetch(version, library, file)
    raise InvalidInputError('Name a file, as in {"version": "4.22.0", "file": "tf.min.js"}.')


def _unpacked(release: str, package: str, version: str, names: Sequence[str]) -> Path:
    pin = _PINS.get(package, {}).get(version, "")

    def download(folder: Path) -> None:
        progress(f"Fetching {package} {version}…")
        try:
            npm("pack", "--ignore-scripts", f"{package}@{version}", cwd=folder)
        except BuildError as error:
            if "ETARGET" in str(error):
                raise InvalidInputError(f"There is no {release} on npm.") from None
            raise BuildError(f"{release} could not be fetched. {error}") from None
        (tarball,) = folder.glob("*.tgz")
        digest = base64.b64encode(hashlib.sha512(tarball.read_bytes()).digest()).decode()
        if pin and pin != f"sha512-{digest}":
            raise BuildError(f"npm's {package} {version} does not have the pinned integrity hash.")
        with tarfile.open(tarball, "r|gz") as archive:
            for member in archive:
                name = member.name.removeprefix("package/dist/")
                if name in names and (file := archive.extractfile(member)):
                    (folder / name).write_bytes(file.read())
        tarball.unlink()
        if missing := [name for name in names if not (folder / name).is_file()]:
            raise InvalidInputError(f"The package of {release} has no dist/{missing[0]}.")

    return cached("releases", (package, version, pin, *names), download)
