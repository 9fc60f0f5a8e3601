"""Firefox ESR. Playwright drives only its own build, so `firefox.html` does the driving."""

import json
import os
import queue
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from playground.core.repro import Repro
from playground.desktop.site import server
from playground.desktop.site.build import with_page
from playground.formats.link import encode_link

DRIVER = Path(__file__).with_name("firefox.html")
CASE = (Path(__file__).parents[1] / "cases/core-depthwise-stride2.js").read_text()
SCRIPT = "const y = tf.neg(tf.range(1, 3));"
STEPS = {
    "link": encode_link(Repro(SCRIPT)),
    "typed": "const y = tf.abs(tf.tensor1d([-7, 8]));",
    "more": [
        encode_link(Repro(SCRIPT, device="galaxy-s5")),
        encode_link(Repro(SCRIPT, engine="tfjs@4.22.0")),
        encode_link(Repro(CASE, engine="tfjs@3.7.0")),
    ],
}
PREFERENCES = {
    "webgl.force-enabled": True,
    "browser.aboutwelcome.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    # Firefox's own services stay off the network; the loopback address is still reached.
    "network.dns.disabled": True,
    "network.proxy.type": 0,
}

pytestmark = [
    pytest.mark.long,
    pytest.mark.skipif(
        not (shutil.which("firefox-esr") and shutil.which("xvfb-run")),
        reason="needs Debian's firefox-esr and xvfb, which `build.py test` installs",
    ),
]


@pytest.fixture(scope="module")
def seen(parts, tmp_path_factory):
    profile = tmp_path_factory.mktemp("firefox")
    lines = (f"user_pref({json.dumps(k)}, {json.dumps(v)});" for k, v in PREFERENCES.items())
    (profile / "user.js").write_text("\n".join(lines))
    (profile / "steps.json").write_text(json.dumps(STEPS))
    site = {f"site/{name}": file for name, file in with_page(parts).items()}
    site |= {"index.html": DRIVER, "steps.json": profile / "steps.json"}
    reports = queue.Queue()

    with pytest.MonkeyPatch.context() as patch, server.serving(site) as address:
        patch.setitem(server.POST_ROUTES, "seen", lambda report: reports.put(report) or DRIVER)
        patch.setattr(server, "_MAX_REQUEST_BYTES", 2**20)
        # With --headless it has no WebGL.
        command = ["xvfb-run", "-a", "firefox-esr", "--no-remote", "--profile", profile, address]
        environment = {**os.environ, "HOME": str(profile)}
        with subprocess.Popen(command, env=environment, start_new_session=True) as firefox:
            try:
                return reports.get(timeout=400)
            finally:
                os.killpg(firefox.pid, signal.SIGTERM)


def test_a_link_opens_with_its_shader_values_and_heatmaps(seen):
    linked = seen["results"][0]
    assert "Firefox" in seen["agent"]
    assert (linked["verdict"], linked["numbers"]) == ("match", ["-1", "-2"]), linked["banner"]
    assert "#version 300 es" in linked["shader"]
    assert linked["plots"] >= 3


def test_typing_runs_the_script(seen):
    assert seen["results"][1]["numbers"] == ["7", "8"]


def test_emulation_and_real_releases(seen):
    emulated, current, faulty = seen["results"][2:]
    assert (emulated["verdict"], emulated["numbers"]) == ("match", ["-1", "-2"])
    assert (current["verdict"], current["numbers"]) == ("match", ["-1", "-2"])
    assert faulty["verdict"] == "compile-error"
    assert seen["complaints"] == []
