"""What the page keeps in the browser's storage. `static/page/draft.js` writes it."""

from dataclasses import dataclass
from typing import Any

from playground.core.errors import InvalidInputError
from playground.core.repro import Repro
from playground.formats.saved import check_version, from_fields


@dataclass(frozen=True)
class Draft:
    repro: Repro
    # The source as Python last knew it. What differs was typed while it was loading, or dead.
    heard: str
    # False if its last run gave no verdict. It may have hung the tab, so it waits for Run.
    finished: bool


def read_draft(data: Any) -> Draft:
    if not isinstance(data, dict) or not isinstance(data.get("version"), int):
        raise InvalidInputError("The stored draft is damaged.")
    check_version(data["version"], "The stored draft")
    repro, heard = from_fields(data.get("repro")), data.get("heard")
    heard = heard if isinstance(heard, str) else repro.source
    return Draft(repro, heard, data.get("finished") is True)
