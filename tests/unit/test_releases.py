import io
import itertools
import json
import tarfile

import pytest

from playground.core.errors import InvalidInputError
from playground.desktop.site import cache, releases
from playground.desktop.site.tools import BuildError, npm
from playground.engines import LIBRARIES, versions
from playground.engines.ort.builds import ORT
from playground.engines.tfjs.published import TFJS


@pytest.fixture
def npm_calls(monkeypatch, tmp_path):
    """An npm that has every release but 9.9.9, and an empty cache."""
    calls = []

    def fake_npm(*args, cwd):
        calls.append(args)
        if args[-1].endswith("@9.9.9"):
            raise BuildError("npm error code ETARGET")
        with tarfile.open(cwd / "release.tgz", "w:gz") as archive:
            for name in ("package/dist/tf.min.js", "package/other.js"):
                member = tarfile.TarInfo(name)
                member.size = len(name)
                archive.addfile(member, io.BytesIO(name.encode()))

    monkeypatch.setenv(cache.SETTING, str(tmp_path))
    monkeypatch.setattr(releases, "npm", fake_npm)
    return calls


def test_a_release_is_fetched_once_and_only_its_bundle_is_kept(npm_calls):
    file = releases.fetch_route(TFJS, {"version": "3.10.0", "file": "tf.min.js"})
    assert releases.fetch("3.10.0") == file
    assert npm_calls == [("pack", "--ignore-scripts", "@tensorflow/tfjs@3.10.0")]
    assert [path.read_text() for path in file.parent.iterdir()] == ["package/dist/tf.min.js"]


@pytest.mark.parametrize(
    "version",
    [
        "latest",
        "^4.0.0",
        "4.22",
        "4.22.0\n",
        "../x",
        "npm:x@1.0.0",
        "local-1",
        "0.6.0",
        "",
        4,
        None,
    ],
)
def test_only_an_exact_version_reaches_npm(npm_calls, version):
    for library, file in (TFJS, "tf.min.js"), (ORT, "ort.webgl.min.js"):
        with pytest.raises(InvalidInputError):
            releases.fetch_route(library, {"version": version, "file": file})
    assert not npm_calls


@pytest.mark.parametrize("file", ["../tf.min.js", "ort-wasm-simd-threaded.asyncify.wasm", None])
def test_only_a_file_that_the_release_is_known_to_have_reaches_npm(npm_calls, file):
    with pytest.raises(InvalidInputError):
        releases.fetch_route(ORT, {"version": "1.22.0", "file": file})
    assert not npm_calls


def test_a_missing_or_altered_release_is_refused(npm_calls):
    with pytest.raises(InvalidInputError, match=r"no tf\.js 9\.9\.9"):
        releases.fetch("9.9.9")
    with pytest.raises(BuildError, match="integrity"):
        releases.fetch("4.22.0")


def test_versions_sort_by_number():
    ordered = ["0.13.5", "3.9.0", "3.21.0-rc.1", "3.21.0"]
    assert all(versions.order(a) < versions.order(b) for a, b in itertools.pairwise(ordered))


@pytest.mark.parametrize("library", LIBRARIES.values(), ids=list(LIBRARIES))
def test_the_published_releases_are_in_order_and_the_newest_is_shipped(library):
    shipped = releases.shipped(library)
    assert list(library.published) == sorted({*library.published, *shipped}, key=versions.order)
    assert library.published[-1] == shipped[-1]


@pytest.mark.unshipped
@pytest.mark.parametrize("library", LIBRARIES.values(), ids=list(LIBRARIES))
def test_the_published_releases_are_those_on_npm(tmp_path, library):
    oldest = library.published[0]
    package = next(iter(library.packages(oldest)))
    listed = json.loads(npm("view", package, "versions", "--json", cwd=tmp_path))
    finals = (version for version in listed if "-" not in version)
    assert set(library.published) == {
        version for version in finals if versions.order(version) >= versions.order(oldest)
    }


@pytest.mark.parametrize(
    ("library", "file", "licence"),
    [(TFJS, "tf.min.js", "Apache License"), (ORT, "ort.webgl.min.js", "MIT License")],
)
def test_each_shipped_release_comes_with_its_licence(library, file, licence):
    files, shipped = releases.site_files(), releases.shipped(library)
    assert json.loads(files[f"{library.key}/releases.json"].read_text()) == shipped
    for version in shipped:
        assert version in files[f"{library.key}/releases/{version}/{file}"].read_text()
        assert licence in files[f"{library.key}/releases/{version}/LICENSE"].read_text()
