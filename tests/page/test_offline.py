"""A second visit, on a plain file host and under a sub-path."""

import contextlib
import functools
import gzip
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from playground.core.repro import Repro
from playground.desktop.site.build import with_page, write_site
from playground.formats.link import encode_link
from tests.page.visitor import Visitor

SCRIPT = "const y = tf.neg(tf.range(1, 3));"
NEW_SCRIPT = b"\nself.build = 'new';"


class Files(SimpleHTTPRequestHandler):
    def end_headers(self):
        # As many hosts do, which must not hide a new build.
        self.send_header("Cache-Control", "max-age=600")
        self.send_header("Connection", "close")
        super().end_headers()

    def send_head(self):
        # Both builds may be written within one second.
        del self.headers["If-Modified-Since"]
        return super().send_head()

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def hosting(folder, port=0):
    handler = functools.partial(Files, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", port), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


def visit(visitor, address, repro):
    visitor.page.goto("about:blank")
    visitor.page.goto(address + encode_link(repro))
    assert visitor.verdict() == "match"
    expect(visitor.column(2)).to_have_text(["-1", "-2"])
    visitor.page.wait_for_selector("html[data-offline]", state="attached")


def kept_addresses(page):
    return page.evaluate(
        """async () => {
          const [name] = await caches.keys();
          return (await (await caches.open(name)).keys()).map((request) => request.url);
        }"""
    )


def test_all_that_a_first_visit_stores_is_under_14_mb(parts):
    optional = ("licenses/", "tfjs/releases/", "ort/releases/")
    files = [file for name, file in with_page(parts).items() if not name.startswith(optional)]
    assert sum(len(gzip.compress(file.read_bytes(), 6)) for file in files) < 14_000_000


@pytest.mark.long
def test_the_site_works_offline_and_picks_up_a_new_build(browser, parts, tmp_path):
    folder, changed = tmp_path / "some/path", tmp_path / "main.js"
    changed.write_bytes(parts["page/main.js"].read_bytes() + NEW_SCRIPT)
    on_tfjs = Repro(SCRIPT, engine="tfjs@4.22.0")
    write_site(with_page(parts), folder)

    with contextlib.ExitStack() as cleanup:
        with hosting(tmp_path) as port:
            address = f"http://127.0.0.1:{port}/some/path/"
            visitor = Visitor(browser, address)
            cleanup.callback(visitor.page.context.close)
            visit(visitor, address, on_tfjs)
        page = visitor.page
        forget_http_cache = functools.partial(
            page.context.new_cdp_session(page).send, "Network.clearBrowserCache"
        )
        first_build = kept_addresses(page)

        forget_http_cache()
        visit(visitor, address, on_tfjs)
        assert visitor.follow(Repro(SCRIPT)) == "match"

        write_site(with_page({**parts, "page/main.js": changed}), folder)
        with hosting(tmp_path, port):
            visit(visitor, address, Repro(SCRIPT))
            assert page.evaluate("self.build") == "new"
        second_build = kept_addresses(page)
        assert len(second_build) == len(first_build)
        assert len(set(second_build) - set(first_build)) == 2, "the script, and the page naming it"

        forget_http_cache()
        page.reload()
        assert page.evaluate("self.build") == "new"
        expect(visitor.script).to_have_text(SCRIPT)
