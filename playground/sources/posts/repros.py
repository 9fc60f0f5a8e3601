"""A post's snippet or log as a repro: on what the post names, but for what the user chose."""

from dataclasses import replace

from playground.core.repro import Repro
from playground.sources.posts.post import Find, read_post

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
    # Options of the user's belong to the engine that they were given for.
    if setup.release and not is_chosen(given, "engine"):
        repro = replace(repro, engine=f"tfjs@{setup.release}", edits=())
    if repro.engine != _DEFAULTS.engine:
        repro = replace(repro, options={**find.options, **given.options})
    return repro
