"""Pieces of HTML. Nothing sanitises it later, so all of it is made by `html`, which escapes."""

from collections.abc import Iterable

from markupsafe import Markup

from playground.graph import Shape
from playground.report import Verdict

# A sign as well as a tone, so that no verdict is told by colour alone.
_LOOKS: dict[Verdict | None, tuple[str, str]] = {
    Verdict.MATCH: ("✓", "good"),
    Verdict.COMPILED: ("✓", "good"),
    Verdict.PRECISION: ("≈", "warn"),
    Verdict.MISMATCH: ("≠", "bad"),
    Verdict.COMPILE_ERROR: ("✕", "bad"),
    Verdict.LIMIT: ("▲", "bad"),
    Verdict.ENGINE_ERROR: ("!", "bad"),
    Verdict.INVALID: ("?", "bad"),
    None: ("–", "idle"),
}


def html(template: str, *values: object) -> Markup:
    """Fill the `{}` of a literal template. Values are escaped unless they are Markup."""
    return Markup(template).format(*values)


def join(pieces: Iterable[Markup | str], separator: str = "") -> Markup:
    return Markup.escape(separator).join(pieces)


def sign(verdict: Verdict | None) -> str:
    return _LOOKS[verdict][0]


def tone(verdict: Verdict | None) -> str:
    return _LOOKS[verdict][1]


def badge(verdict: Verdict | None) -> Markup:
    template = '<span class="badge {}"><span aria-hidden="true">{}</span> {}</span>'
    return html(template, tone(verdict), sign(verdict), verdict or "not run")


def tag(text: str) -> Markup:
    return html('<span class="tag">{}</span>', text)


def hint(text: str) -> Markup:
    return html('<p class="padded muted">{}</p>', text)


def button(
    label: str, action: str, value: object = "", *, pressed: bool | None = None, look: str = "small"
) -> Markup:
    state = "" if pressed is None else html(' aria-pressed="{}"', str(pressed).lower())
    template = '<button class="{}" data-action="{}" data-value="{}"{}>{}</button>'
    return html(template, look, action, value, state, label)


def shape_text(shape: Shape) -> str:
    return f"[{', '.join(map(str, shape))}]"


def brief(value: float) -> str:
    """Two or three digits, with no exponent for a number of everyday size."""
    return f"{value:.0f}" if 10 <= abs(value) < 1e6 else f"{value:.2g}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
