"""Saves the parser of scripts, so that the page need not make it from the grammar."""

from pathlib import Path

import lark

from playground.desktop.site.cache import cached
from playground.sources.script import syntax


def saved_parser() -> Path:
    name = syntax.SAVED_PARSER.name

    def build(folder: Path) -> None:
        with (folder / name).open("wb") as file:
            syntax.new_parser().save(file)

    return cached("parser", (lark.__version__, Path(__file__), Path(syntax.__file__)), build) / name
