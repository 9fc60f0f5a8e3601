"""Filling the HTML files beside this one, so that no text can end its script element early."""

import json
import re
from importlib import resources
from string import Template


def filled(template: str, **fields: str) -> str:
    text = resources.files(__package__).joinpath(template).read_text(encoding="utf-8")
    return Template(text).substitute(fields)


def as_json(data: object) -> str:
    return json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", r"\u003c")


def inline(code: str) -> str:
    return re.sub(r"<(?=/script|!--)", r"\\x3c", code, flags=re.IGNORECASE)
