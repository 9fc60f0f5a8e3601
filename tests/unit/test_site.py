import http.client
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest

from playground.core.resources import ROOT
from playground.desktop.site import cache, server


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv(cache.SETTING, str(tmp_path / "cache"))


def test_a_product_is_built_once_however_many_ask_at_once():
    builds = []

    def build(folder):
        builds.append(folder)
        time.sleep(0.1)
        (folder / "file").write_text("whole")

    with ThreadPoolExecutor(4) as pool:
        products = list(pool.map(lambda _: cache.cached("a", ["key"], build), range(4)))
    assert len(builds) == 1
    assert {(product / "file").read_text() for product in products} == {"whole"}


def test_an_interrupted_build_leaves_nothing_in_the_next():
    abandoned = []

    def interrupted(folder):
        (folder / "half").touch()
        abandoned.append(folder)
        raise KeyboardInterrupt

    def beside_an_orphan(folder):
        assert not abandoned[0].exists()
        abandoned[0].mkdir()
        (abandoned[0] / "late").touch()
        (folder / "whole").touch()

    with pytest.raises(KeyboardInterrupt):
        cache.cached("a", ["key"], interrupted)
    product = cache.cached("a", ["key"], beside_an_orphan)
    assert [file.name for file in product.iterdir()] == ["whole"]


def test_a_changed_file_changes_the_key(tmp_path):
    source = tmp_path / "source"

    def copy(folder):
        (folder / "copy").write_text(source.read_text())

    for text in ("one", "two"):
        source.write_text(text)
        assert (cache.cached("a", [source], copy) / "copy").read_text() == text


@pytest.mark.parametrize(
    ("method", "path", "headers", "status"),
    [
        ("GET", "/?headless", {}, 200),
        ("GET", "/../unlisted", {}, 404),
        ("GET", "/", {"Host": "example.org"}, 403),
        ("POST", "/route", {"Host": "localhost:1", "Origin": "http://localhost:1"}, 200),
        ("POST", "/route", {"Host": "localhost:1", "Origin": "http://localhost:2"}, 403),
        ("POST", "/route", {"Host": "example.org", "Origin": "http://example.org"}, 403),
        ("POST", "/route", {}, 403),
    ],
)
def test_the_server_answers_its_own_page_only(tmp_path, monkeypatch, method, path, headers, status):
    index = tmp_path / "index.html"
    index.write_text("page")
    (tmp_path / "unlisted").touch()
    monkeypatch.setitem(server.POST_ROUTES, "route", lambda request: index)
    with server.serving({"index.html": index}) as address:
        connection = http.client.HTTPConnection(urlsplit(address).netloc)
        connection.request(method, path, b"{}" if method == "POST" else None, headers)
        assert connection.getresponse().status == status
        connection.close()


@pytest.mark.parametrize("lock", ["requirements.txt", "requirements-site.txt", "package-lock.json"])
def test_locks_hold_hashes_and_no_download_address(lock):
    text = (ROOT / lock).read_text()
    assert "--hash=sha256:" in text or '"integrity"' in text
    assert not any(mark in text for mark in ('"resolved"', "--index-url", " @ "))
