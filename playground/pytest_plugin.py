"""The `playground` fixture, which runs repros on WebGL in one headless browser.

pytest loads this wherever the package is installed, so the rest is imported only on use.
"""

import shlex
from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from playground.desktop.cli.suite import Suite


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("playground_options", "options of `playground run`, for every repro")


@pytest.fixture(scope="session")
def playground(
    pytestconfig: pytest.Config, tmp_path_factory: pytest.TempPathFactory
) -> Iterator["Suite"]:
    from playground.desktop.cli.suite import Suite

    options = shlex.split(pytestconfig.getini("playground_options") or "")
    suite = Suite(options, tmp_path_factory.mktemp("playground"))
    yield suite
    suite.close()
