"""A triage's findings as HTML."""

from collections.abc import Iterator

from markupsafe import Markup

from playground.app.ui.markup import badge, button, count, hint, html, join, tag
from playground.tools.triage.result import SHIM_CAVEAT, Triage, settings_text

_LONGEST_SHOWN = 4000


def findings(found: Triage, is_working: bool) -> Markup:
    if found.smallest is None:
        return hint(found.status)
    status = f"{found.status}…" if is_working else found.status or "Done."
    return html(
        '<div class="padded triage"><p class="muted" role="status">{} {}.</p>{}</div>',
        status,
        count(found.runs, "run"),
        join(_sections(found)),
    )


def listing(script: str) -> Markup:
    cut = script if len(script) <= _LONGEST_SHOWN else f"{script[:_LONGEST_SHOWN]}…"
    return html('<pre class="listing">{}</pre>', cut.rstrip())


def _section(title: str, note: str | None, body: Markup, *extras: Markup) -> Markup:
    template = '<section><div class="row"><h3>{}</h3>{}</div><p class="muted">{}</p>{}</section>'
    return html(template, title, join(extras), note or "", body)


def _sections(found: Triage) -> Iterator[Markup]:
    yield _section(
        "Smallest failing script",
        found.smallest_message,
        listing(found.smallest or ""),
        tag(found.smallest_size or ""),
        button("Open the smallest", "smallest"),
    )
    if found.nearest_passing:
        yield _section(
            "Nearest passing script",
            f"One change away: {found.nearest_change}.",
            listing(found.nearest_passing),
            button("Open the nearest", "nearest"),
        )
    elif found.complete:
        yield _section("Nearest passing script", "No single change makes it pass.", Markup())
    if found.tried:
        yield _workarounds(found)
    if found.shim:
        yield _section(
            "A shim for your own page",
            f"Loaded before tf.js, it makes the original pass. {SHIM_CAVEAT}",
            html("<details><summary>Show the code</summary>{}</details>", listing(found.shim)),
            tag("emulated"),
            button("Save the shim", "shim"),
        )
    if found.cpu_verdict:
        yield _section("On the cpu backend", None, Markup(), badge(found.cpu_verdict))
    if found.releases:
        yield _releases(found)


def _workarounds(found: Triage) -> Markup:
    if not found.workarounds:
        tried = ", ".join(map(settings_text, found.tried))
        return _section("Workarounds", f"No setting has helped. Tried: {tried}.", Markup())
    choices = (button(settings_text(s), "workaround", n) for n, s in enumerate(found.workarounds))
    note = "With each of these the original passes, still on the GPU. Click one to apply it."
    return _section("Workarounds", note, html('<div class="row">{}</div>', join(choices)))


def _releases(found: Triage) -> Markup:
    marks = {found.came_in: "came in", found.fixed_in: "fixed"}
    stops = (
        html(
            '<button class="card" data-action="release" data-value="{}" title="{}">'
            '<span class="row"><b>{}</b>{}</span>{}</button>',
            release.version,
            release.message,
            release.version,
            tag(marks[release.version]) if release.version in marks else "",
            badge(release.verdict),
        )
        for release in found.releases
    )
    note = f"The {found.releases_of} script, on the releases that this page can load."
    if found.fixed_in:
        note += f" The first later one that matches is {found.fixed_in}."
    return _section("Releases", note, html('<div class="timeline">{}</div>', join(stops)))
