"""Pieces of HTML. Nothing sanitises it later, so all of it is made by `html`, which escapes."""

from collections.abc import Iterable, Sequence

from markupsafe import Markup

from playground.core.graph import Shape
from playground.core.report import Verdict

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
_MOST_RESULT_BUTTONS = 64


def html(template: str, *values: object) -> Markup:
    """Fill the `{}` of a literal template. Values are escaped unless they are Markup."""
    return Markup(template).format(*values)


def join(pieces: Iterable[Markup | str], separator: str = "") -> Markup:
    return Markup.escape(separator).join(pieces)


def sign(verdict: Verdict | None) -> str:
    return _LOOKS[verdict][0]


def tone(verdict: Verdict | None) -> str:
    return _LOOKS[verdict][1]


def badge(verdict: Verdict | None, look: str = "") -> Markup:
    template = '<span class="badge {}"><span aria-hidden="true">{}</span> {}</span>'
    return html(template, look or tone(verdict), sign(verdict), verdict or "not run")


def running_badge() -> Markup:
    return html('<span class="badge idle">{}</span>', "running…")


def tag(text: str, look: str = "") -> Markup:
    return html('<span class="tag {}">{}</span>', look, text)


def hint(text: str) -> Markup:
    return html('<p class="padded muted">{}</p>', text)


def button(
    label: str,
    action: str,
    value: object = "",
    *,
    pressed: bool | None = None,
    look: str = "small",
    title: str = "",
) -> Markup:
    """A `title` names a button whose label is only a sign."""
    state = Markup() if pressed is None else html(' aria-pressed="{}"', str(pressed).lower())
    if title:
        state += html(' title="{0}" aria-label="{0}"', title)
    template = '<button class="{}" data-action="{}" data-value="{}"{}>{}</button>'
    return html(template, look, action, value, state, label)


def copy_button(code: str) -> Markup:
    return html('<button class="small" data-copy="{}">Copy the code</button>', code)


def result_buttons(names: Sequence[str], shown: int) -> Markup:
    """For the results of a step that are near the one on show. Their action is `result`."""
    first = max(0, shown - _MOST_RESULT_BUTTONS // 2)
    near = list(enumerate(names))[first : first + _MOST_RESULT_BUTTONS]
    return join(button(name, "result", at, pressed=at == shown) for at, name in near)


def pager(page: range, rows: int, total: int) -> Markup:
    """Under a table of so many rows a page. Its action is `page`, with the first row wanted."""
    if total <= rows:
        return Markup()
    return html(
        '<div class="toolbar row">{}{}<span class="end muted">{:,}–{:,} of {:,}</span></div>',
        button("Prev", "page", max(page.start - rows, 0)),
        button("Next", "page", page.stop if page.stop < total else page.start),
        page.start + 1,
        page.stop,
        total,
    )


def choice(
    label: str, action: str, value: object, options: Iterable[str], chosen: str | None
) -> Markup:
    items = (html("<option{}>{}</option>", " selected" * (o == chosen), o) for o in options)
    template = '<select aria-label="{}" data-action="{}" data-value="{}">{}</select>'
    return html(template, label, action, value, join(items))


def number_field(
    label: str, action: str, value: object, shown: int | str, low: int, high: int
) -> Markup:
    """What the user enters is rounded, and brought within the range."""
    template = (
        '<input type="number" aria-label="{}" data-action="{}" data-value="{}" value="{}"'
        ' min="{}" max="{}">'
    )
    return html(template, label, action, value, shown, low, high)


def facts(rows: Iterable[tuple[str, Markup | str]]) -> Markup:
    """A row with no term goes on from the one before."""
    items = ((html("<dt>{}</dt>", t) if t else "") + html("<dd>{}</dd>", d) for t, d in rows)
    return html('<dl class="facts">{}</dl>', join(items))


def shape_text(shape: Shape) -> str:
    return f"[{', '.join(map(str, shape))}]"


def brief(value: float) -> str:
    """Two or three digits, with no exponent for a number of everyday size."""
    return f"{value:.0f}" if 10 <= abs(value) < 1e6 else f"{value:.2g}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
