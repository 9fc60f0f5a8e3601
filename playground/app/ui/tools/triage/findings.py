"""A triage's findings as HTML."""

from collections.abc import Iterator

from markupsafe import Markup

from playground.app.ui.markup import badge, button, copy_button, count, hint, html, join, tag
from playground.tools.triage.remedies import SHIM_CAVEAT, Remedy, RemedyKind, settings_text
from playground.tools.triage.result import Triage

_LONGEST_SHOWN = 4000
_MOST_UNFOLDED_LINES = 6
_SAVING = (button("Save as .onnx", "onnx"), button("Save with its inputs", "zip"))


def findings(found: Triage, is_working: bool) -> Markup:
    if not (found.smallest or found.unshrunk):
        return hint(found.status)
    status = f"{found.status}…" if is_working else found.status or "Done."
    return html(
        '<div class="padded triage"><p class="muted" role="status">{} {}. {}</p>{}</div>',
        status,
        count(found.runs, "run"),
        found.caveat or "",
        join(_sections(found, is_working)),
    )


def listing(script: str) -> Markup:
    cut = script if len(script) <= _LONGEST_SHOWN else f"{script[:_LONGEST_SHOWN]}…"
    return html('<pre class="listing">{}</pre>', cut.rstrip())


def _section(title: str, note: str | None, body: Markup, *extras: Markup) -> Markup:
    template = '<section><div class="row"><h3>{}</h3>{}</div><p class="muted">{}</p>{}</section>'
    return html(template, title, join(extras), note or "", body)


def _sections(found: Triage, is_working: bool) -> Iterator[Markup]:
    """The best remedy leads. The others would push the smallest script out of sight."""
    remedies = [_remedy(number, remedy) for number, remedy in enumerate(found.remedies)]
    yield from remedies[:1]
    yield from _scripts(found)
    yield from remedies[1:]
    if found.advice:
        yield _section("Advice", " ".join(found.advice), Markup(), tag("not run"))
    if found.tried:
        yield _workarounds(found)
    if found.shim and not any(remedy.kind is RemedyKind.SHIM for remedy in found.remedies):
        yield _section(
            "A shim for your own page",
            f"Loaded before tf.js, it cures this fault, but not all. {SHIM_CAVEAT}",
            _folded(found.shim),
            tag("emulated"),
            button("Save the shim", "shim"),
        )
    if found.backends:
        yield _backends(found)
    if found.releases:
        yield _releases(found, is_working)


def _scripts(found: Triage) -> Iterator[Markup]:
    if found.unshrunk:
        yield _section("No smaller script", found.unshrunk, Markup())
    if found.smallest:
        yield _section(
            "Smallest failing script",
            found.smallest_message,
            listing(found.smallest),
            tag(found.smallest_size or ""),
            button("Open the smallest", "smallest"),
            *(_SAVING if found.smallest_onnx else ()),
        )
    if found.nearest_passing:
        yield _section(
            "Nearest passing script",
            f"One change away: {found.nearest_change}.",
            listing(found.nearest_passing),
            button("Open the nearest", "nearest"),
        )
    elif found.complete and not found.unshrunk:
        yield _section("Nearest passing script", "No single change makes it pass.", Markup())


def _remedy(number: int, remedy: Remedy) -> Markup:
    extras = [tag("verified"), copy_button(remedy.code)]
    if remedy.kind is RemedyKind.SHIM:
        extras = [tag("emulated"), *extras, button("Save the shim", "shim")]
    else:
        extras.append(button("Try it", "remedy", number))
    is_long = remedy.code.count("\n") > _MOST_UNFOLDED_LINES
    return _section(
        f"Remedy: {remedy.title}",
        remedy.evidence,
        _folded(remedy.code) if is_long else listing(remedy.code),
        *extras,
    )


def _folded(code: str) -> Markup:
    return html("<details><summary>Show the code</summary>{}</details>", listing(code))


def _workarounds(found: Triage) -> Markup:
    if not found.workarounds:
        tried = ", ".join(map(settings_text, found.tried))
        return _section("Workarounds", f"No setting has helped. Tried: {tried}.", Markup())
    proven = [remedy.settings for remedy in found.remedies]
    choices = [
        button(settings_text(settings), "workaround", number)
        for number, settings in enumerate(found.workarounds)
        if settings not in proven
    ]
    note = "Each of these avoids this fault, on the same backend. Click one to apply it."
    row = html('<div class="row">{}</div>', join(choices))
    return _section("Workarounds", note, row) if choices else Markup()


def _card(action: str, name: str, message: str, *marks: Markup | str) -> Markup:
    template = (
        '<button class="card" data-action="{0}" data-value="{1}" title="{2}">'
        '<span class="row"><b>{1}</b>{3}</span>{4}</button>'
    )
    return html(template, action, name, message, *marks)


def _backends(found: Triage) -> Markup:
    cards = (
        _card(
            "backend",
            row.backend,
            row.message,
            "",
            badge(row.verdict) if row.verdict else tag("not tried"),
        )
        for row in found.backends
    )
    why = " ".join(row.message for row in found.backends if row.verdict is None)
    return _section("Backends", why, html('<div class="timeline">{}</div>', join(cards)))


def _releases(found: Triage, is_working: bool) -> Markup:
    marks = {
        found.came_in: "came in by" if found.before_onset else "came in",
        found.fixed_in: "fixed by" if found.before_fix else "fixed",
    }
    stops = (
        _card(
            "release",
            release.version,
            release.message,
            tag(marks[release.version]) if release.version in marks else "",
            badge(release.verdict),
        )
        for release in found.releases
    )
    note = f"The {found.releases_of} script, on the releases that this page can load."
    if found.fixed_in:
        note += f" The first later one that matches is {found.fixed_in}."
    extras = []
    if untried := found.before_fix + found.before_onset:
        note += f" Between them, {count(len(untried), 'published release')} may tell more."
        note += f" {found.fetch_error}" if found.fetch_error else ""
        extras = [] if is_working else [button("Fetch and find the exact release", "pinpoint")]
    cards = html('<div class="timeline">{}</div>', join(stops))
    return _section("Releases", note, cards, *extras)
