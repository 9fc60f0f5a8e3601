"""A profile's limits in words, each with where it comes from."""

import re
from typing import Any

from markupsafe import Markup

from playground.app.ui.markup import html, join, tag
from playground.gpu.profiles import Profile

LABELS = {
    "webgl": "WebGL version",
    "max_texture_size": "Texture size",
    "texture_units": "Texture units",
    "fragment_uniform_vectors": "Uniform vectors",
    "renders_float32": "Renders float32",
    "renders_float16": "Renders float16",
    "max_int_literal": "Largest int literal",
    "int_bits": "Bits in an int",
    "hidden_extensions": "Hidden extensions",
}
_ADDRESS = re.compile(r"(https?://[^\s,]+)")
_ASSUMPTION = "assumption"
_LONGEST_ADDRESS = 48


def value_text(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list | tuple):
        return ", ".join(map(str, value))
    return "" if value is None else str(value)


def summary(profile: Profile) -> str:
    phrases = {
        f"WebGL {profile.webgl}": profile.webgl,
        f"{profile.max_texture_size} texels": profile.max_texture_size,
        f"{profile.texture_units} units": profile.texture_units,
        f"literals to {profile.max_int_literal}": profile.max_int_literal,
        "bytes only" if profile.renders_float16 is False else "half floats only": (
            profile.renders_float32 is False
        ),
    }
    return ", ".join(phrase for phrase, applies in phrases.items() if applies) or "the real GPU"


def provenance(profile: Profile, limit: str) -> Markup:
    if getattr(profile, limit) is None:
        return Markup()
    source = profile.source_of(limit)
    is_assumed = source.startswith(_ASSUMPTION)
    if is_assumed:
        source = source.removeprefix(_ASSUMPTION).lstrip(": ")
    pieces = (_link(part) if i % 2 else part for i, part in enumerate(_ADDRESS.split(source)))
    template = '{} <span class="muted">{}</span>'
    return html(template, tag(_ASSUMPTION) if is_assumed else "", join(pieces))


def _link(address: str) -> Markup:
    shown = address.partition("://")[2]
    if len(shown) > _LONGEST_ADDRESS:
        shown = f"{shown.partition('/')[0]}/…/{shown.rstrip('/').rpartition('/')[2]}"
    return html('<a href="{}" target="_blank" rel="noopener noreferrer">{}</a>', address, shown)


def sheet(profile: Profile) -> Markup:
    """Every stated limit, and then whatever else was measured."""
    rows = [
        (label, value_text(getattr(profile, limit)), provenance(profile, limit))
        for limit, label in LABELS.items()
        if getattr(profile, limit) is not None
    ]
    cells = (html("<tr><td>{}</td><td>{}</td><td>{}</td></tr>", *row) for row in rows)
    template = '<table class="prose" aria-label="Limits">{}</table>{}'
    return html(template, join(cells), measurements(profile))


def measurements(profile: Profile) -> Markup:
    if not profile.measured:
        return Markup()
    template = (
        '<h3 class="padded group">Measured, and not emulated</h3><div class="padded">{}</div>'
    )
    return html(template, _facts(profile.measured))


def _facts(data: Any) -> Markup | str:
    """Whatever JSON a file holds. An object of plain values goes on one line."""
    if not isinstance(data, dict):
        return value_text(data) or "none"
    entries = [(str(key).replace("_", " "), _facts(value)) for key, value in data.items()]
    if not any(isinstance(value, dict) for value in data.values()):
        return join((html("{}: {}", *entry) for entry in entries), " · ")
    rows = (html("<dt>{}</dt><dd>{}</dd>", *entry) for entry in entries)
    return html('<dl class="facts">{}</dl>', join(rows))
