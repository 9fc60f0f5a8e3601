from pathlib import Path

import pytest
from playwright.sync_api import expect

from playground.core.repro import Repro
from playground.gpu.profiles import from_json

LOG = Path(__file__).parents[1] / "logs" / "depthwise-3.7.0.log"


@pytest.mark.parametrize("trouble", ["no WebAssembly", "Pyodide fails"])
def test_a_browser_without_python_still_gets_its_profile(stranger, address, trouble):
    page = stranger.page
    if trouble == "no WebAssembly":
        page.add_init_script("delete window.WebAssembly")
    else:
        page.context.route(
            "**/pyodide.mjs",
            lambda route: route.fulfill(
                body="throw new Error('too old');", content_type="text/javascript"
            ),
        )
    page.goto(address)
    profile = from_json(page.locator("#measurement textarea").input_value())
    assert profile.measured["float"]["highp"]["bits"] == 32
    words = "cannot run the playground" if trouble == "no WebAssembly" else "too old"
    expect(page.locator(".banner")).to_contain_text(words)


def test_a_pasted_log_is_explained_in_the_page(visitor):
    assert visitor.follow(Repro(LOG.read_text())) == "compile-error"
    expect(visitor.banner).to_contain_text("Line 262: 'xTexelC8Ready'")


def test_the_built_site_has_the_scripts_for_a_replay(visitor):
    scripts = visitor.page.evaluate("Playground.services['replay.scripts']()")["payload"]
    for definition in ("device.wrap =", "runner.Run =", "replay.show ="):
        assert sum(definition in script for script in scripts) == 1
