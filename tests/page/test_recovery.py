import re

import pytest
from playwright.sync_api import expect

from playground.core.repro import Repro

SCRIPT = "const kept = tf.neg(tf.range(0, 3));"

NO_WEBGL = """
const getContext = HTMLCanvasElement.prototype.getContext;
HTMLCanvasElement.prototype.getContext = function (kind, ...rest) {
  const denied = kind.includes("webgl") && !sessionStorage.webgl;
  return denied ? null : getContext.call(this, kind, ...rest);
};
"""
LOSE_CONTEXT_ONCE = """() => {
  const { services, runner } = Playground, execute = services["gl.execute"];
  services["gl.execute"] = (...batch) => {
    services["gl.execute"] = execute;
    runner.gpuFor({ name: "native" }, 2).gl.getExtension("WEBGL_lose_context").loseContext();
    return execute(...batch);
  };
}"""


def test_a_lost_context_says_so_and_the_next_run_works(visitor):
    visitor.page.evaluate(LOSE_CONTEXT_ONCE)
    assert visitor.follow(Repro("const y = tf.abs(tf.range(0, 977));")) == "engine-error"
    expect(visitor.banner).to_contain_text("lost")
    visitor.click("Try again")
    expect(visitor.banner).to_contain_text("match")
    assert all("CONTEXT_LOST" in complaint for complaint in visitor.take_complaints())


@pytest.mark.long
def test_the_memory_of_a_huge_run_can_be_had_back(visitor):
    page, free = visitor.page, visitor.page.get_by_role("button", name="Free")
    expect(free).to_be_hidden()
    visitor.follow(Repro("const y = tf.ones([4096, 8192]).exp();"))
    visitor.click("Run")
    expect(free).to_be_visible(timeout=300_000)
    visitor.write(SCRIPT)
    visitor.verdict()
    with page.expect_navigation():
        free.click()
    assert visitor.verdict() == "match"
    expect(visitor.script).to_have_text(SCRIPT)
    expect(page.locator("#free")).to_have_text(re.compile("Free 0.[012] GB"))
    expect(free).to_be_hidden()


@pytest.mark.long
def test_no_webgl_and_then_a_crash_lose_nothing(stranger, address):
    page = stranger.page
    page.add_init_script(NO_WEBGL)
    page.goto(address)
    stranger.write(SCRIPT)
    assert stranger.verdict() == "engine-error"
    expect(stranger.banner).to_contain_text("WebGL")
    expect(stranger.script).to_have_text(SCRIPT)

    page.evaluate("sessionStorage.webgl = 'on'")
    page.workers[0].evaluate("self.onmessage = () => { throw new Error('out of memory'); }; 0")
    stranger.write(f"{SCRIPT} // typed as it crashed")
    expect(page.get_by_role("alert")).to_contain_text("out of memory")
    with page.expect_navigation():
        stranger.click("Restart")
    assert stranger.verdict() is None
    expect(stranger.script).to_contain_text("typed as it crashed")
    expect(stranger.banner).to_contain_text("never finished")
    stranger.click("Run")
    assert stranger.verdict() == "match"
