"""The public address, and the workflow that publishes the site."""

import argparse
import shutil
import subprocess
from pathlib import Path

import pytest

from playground.desktop.cli import build, export, hunt, serve, triage
from playground.desktop.site.address import SETTING, read_address
from playground.desktop.site.cache import cached

CHECKOUT = Path(__file__).parents[2]
ACTIONLINT = "actionlint=1.7.12"


@pytest.mark.parametrize(
    ("given", "read"),
    [
        ("https://example.org", "https://example.org/"),
        (" https://example.org/play\r\n", "https://example.org/play/"),
        ("http://example.org:8000/a/index.html", "http://example.org:8000/a/index.html"),
        ("", ""),
    ],
)
def test_an_address_is_ready_for_a_fragment(given, read):
    assert read_address(given) == read


@pytest.mark.parametrize(
    "given",
    [
        "example.org/play",
        "javascript:alert(1)",
        "https://example.org/#v1.abc",
        "https://example.org/?a=1",
        "https://me:secret@example.org/",
        'https://example.org/"><b>',
    ],
)
def test_anything_else_is_refused(given):
    with pytest.raises(argparse.ArgumentTypeError, match="is not an address"):
        read_address(given)


@pytest.mark.parametrize(
    ("command", "words"),
    [(serve, ""), (build, "site"), (triage, "a.js"), (hunt, ""), (export, "a.js --to issue -o -")],
)
def test_the_option_wins_over_the_setting(monkeypatch, command, words):
    monkeypatch.setenv(SETTING, "https://example.org/set")
    parser = argparse.ArgumentParser()
    command.configure(parser)
    assert parser.parse_args(words.split()).address == "https://example.org/set/"
    given = [*words.split(), "--address", "https://example.org/given"]
    assert parser.parse_args(given).address == "https://example.org/given/"


def actionlint():
    def install(folder):
        assert shutil.which("micromamba"), "This needs actionlint, or micromamba to install it."
        command = ["micromamba", "create", "-qy", "--override-channels", "-c", "conda-forge"]
        subprocess.run([*command, "-p", folder / "env", ACTIONLINT], check=True)

    found = shutil.which("actionlint")
    return found or cached("tools", (ACTIONLINT,), install) / "env/bin/actionlint"


@pytest.mark.long
def test_actionlint_accepts_the_workflows():
    workflows = sorted((CHECKOUT / ".github/workflows").iterdir())
    assert workflows
    done = subprocess.run([actionlint(), *workflows], capture_output=True, text=True)
    assert (done.returncode, done.stdout + done.stderr) == (0, "")
