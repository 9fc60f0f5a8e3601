"""A post's snippet or log as a repro: on what the post names, but for what the user chose."""

from dataclasses import replace

from playground.core.repro import Repro
from playground.engines import TfjsEngine, engine_named
from playground.engines.tfjs import versions
from playground.sources.posts import Find, read_post

_DEFAULTS = Repro("")


def subject_of(repro: Repro) -> Repro:
    """A post's most promising candidate, without running anything. Other text stays as it is."""
    post = read_post(repro.source)
    return as_named(post.finds[0].on_each_backend()[0], repro) if post and post.finds else repro


def is_chosen(repro: Repro, name: str) -> bool:
    return name in repro.chosen or getattr(repro, name) != getattr(_DEFAULTS, name)


def as_named(find: Find, given: Repro) -> Repro:
    setup = find.setup
    repro = replace(given, source=find.content.source, chosen=frozenset())
    if setup.profile and not is_chosen(given, "device"):
        repro = replace(repro, device=setup.profile)
    if not find.is_snippet:
        return repro
    # Flags and backends need some release.
    release = setup.release or (versions.NEWEST if find.needs_tfjs else None)
    if release and not is_chosen(given, "engine"):
        repro = replace(repro, engine=TfjsEngine(release).name, edits=())
    if engine_named(repro.engine).library:
        repro = replace(repro, options={**find.options, **given.options})
    return repro
