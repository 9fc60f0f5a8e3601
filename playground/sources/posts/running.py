"""Runs what a post holds, where the post says that it ran, and says what was assumed."""

import re
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from playground.core.cost import is_heavy
from playground.core.errors import InvalidInputError
from playground.core.host import Host
from playground.core.kinds import FindingKind
from playground.core.report import Candidate, Finding, Report, Verdict
from playground.core.repro import Repro
from playground.gpu.profiles import resolve
from playground.sources import onnx_runtime
from playground.sources.logs import examine
from playground.sources.posts.post import Find, Post, read_post
from playground.sources.script import parse

Run: TypeAlias = Callable[[Repro], Awaitable[Report]]

_MAX_RUNS = 8
_DEFAULTS = Repro("")
_ASK = (
    "Ask the reporter for a snippet that shows the trouble, or for the whole of the console's "
    "output; and for the tf.js version, the backend and the device."
)


@dataclass(frozen=True)
class _Trial:
    find: Find
    repro: Repro
    # None if it was not run.
    report: Report | None = None
    # Where the run departs from what the post says, as sentences.
    departures: tuple[str, ...] = ()

    @property
    def has_answer(self) -> bool:
        return self.report is not None and self.report.verdict is not Verdict.INVALID

    @property
    def has_failed(self) -> bool:
        return self.has_answer and self.report is not None and self.report.verdict.failed

    @property
    def candidate(self) -> Candidate:
        verdict = self.report.verdict if self.report else None
        return Candidate(self.find.kind, self.find.line, self.repro, verdict)


def subject_of(repro: Repro) -> Repro:
    """A post's most promising candidate, without running anything. Other text stays as it is."""
    post = read_post(repro.source)
    return _as_named(post.finds[0].on_each_backend()[0], repro) if post and post.finds else repro


async def run_post(post: Post, repro: Repro, host: Host, run: Run) -> Report:
    """The report on one candidate, which comes first among its `candidates`."""
    if not post.finds:
        message = f"This text holds no code and no log, so there is nothing to run. {_ask(repro)}"
        return Report(Verdict.INVALID, message)
    known = (await host.call("tfjs.releases", {})).payload
    releases = [version for version in known if version[0].isdigit()]
    trials: list[_Trial] = []
    for find in post.finds:
        plans = [_Trial(each, _as_named(each, repro)) for each in find.on_each_backend()]
        is_wanted = not trials or _may_replace(find, _shown(trials)) or _is_light(find)
        if is_wanted and len(trials) < _MAX_RUNS:
            trials.append(await _first_to_fail(plans, repro, releases, host, run))
        elif find.setup.release:
            trials.append(plans[0])
        else:
            trials.append(_on_a_release(plans[0], repro, releases))
    shown = _shown(trials)
    assert shown.report
    others = sorted((trial for trial in trials if trial is not shown), key=lambda t: t.find.line)
    candidates = [trial.candidate for trial in (shown, *others)]
    if (named := _as_named(shown.find, repro)).engine not in (shown.repro.engine, repro.engine):
        candidates.insert(1, _Trial(shown.find, named).candidate)
    notes = _notes(shown, others, post, repro)
    return replace(
        shown.report,
        message=" ".join([shown.report.message, *shown.departures]),
        findings=(*shown.report.findings, *notes),
        candidates=tuple(candidates),
    )


def _ask(post: Repro) -> str:
    if onnx_runtime.is_named_in(post.source):
        return f"Ask the reporter for the model. {onnx_runtime.advice_for(post.source)}"
    return _ASK


async def _first_to_fail(
    plans: Sequence[_Trial], given: Repro, releases: Sequence[str], host: Host, run: Run
) -> _Trial:
    """Words are a poor guide to which of several backends is the bad one, so each is tried."""
    trials: list[_Trial] = []
    asked: list[Repro] = []
    for plan in (_on_a_release(each, given, releases) for each in plans):
        if plan.repro in asked:
            continue
        asked.append(plan.repro)
        trials.append(await _tried(plan, given, releases, host, run))
        if trials[-1].has_failed or not trials[0].has_answer:
            return trials[-1]
    return trials[0]


def _shown(trials: Sequence[_Trial]) -> _Trial:
    """The first that runs. But of "this works, and this does not", the second is the point."""
    shown = trials[0]
    for trial in trials[1:]:
        is_better = trial.has_failed if shown.has_answer else trial.has_answer
        if is_better and _may_replace(trial.find, shown):
            shown = trial
    return shown


def _may_replace(find: Find, shown: _Trial) -> bool:
    if not shown.has_answer:
        return True
    return not shown.has_failed and (find.comment, find.kind) == (
        shown.find.comment,
        shown.find.kind,
    )


def _is_light(find: Find) -> bool:
    """Whether it is worth running only for the verdict in the list."""
    try:
        return not find.is_snippet or not is_heavy(parse(find.content.source))
    except InvalidInputError:
        return False


def _is_chosen(repro: Repro, name: str) -> bool:
    return name in repro.chosen or getattr(repro, name) != getattr(_DEFAULTS, name)


def _as_named(find: Find, given: Repro) -> Repro:
    setup = find.setup
    repro = replace(given, source=find.content.source, chosen=frozenset())
    if setup.profile and not _is_chosen(given, "device"):
        repro = replace(repro, device=setup.profile)
    if not find.is_snippet:
        return repro
    # Options of the user's belong to the engine that they were given for.
    if setup.release and not _is_chosen(given, "engine"):
        repro = replace(repro, engine=f"tfjs@{setup.release}", edits=())
    if repro.engine != _DEFAULTS.engine:
        repro = replace(repro, options={**find.options, **given.options})
    return repro


def _on_a_release(trial: _Trial, given: Repro, releases: Sequence[str]) -> _Trial:
    """Nothing is fetched for a stranger's post. Flags and backends need some release."""
    setup, repro = trial.find.setup, trial.repro
    if not trial.find.is_snippet or _is_chosen(given, "engine") or not releases:
        return trial
    if setup.release and setup.release not in releases:
        nearest = _nearest(setup.release, releases)
        note = f"The post names tf.js {setup.release}, which is not loaded, so {nearest} ran."
        return replace(trial, repro=replace(repro, engine=f"tfjs@{nearest}"), departures=(note,))
    if trial.find.needs_tfjs and not setup.release:
        options = {**trial.find.options, **given.options}
        return replace(trial, repro=replace(repro, engine=f"tfjs@{releases[-1]}", options=options))
    return trial


def _nearest(version: str, releases: Sequence[str]) -> str:
    def numbers(release: str) -> list[int]:
        return [int(number) for number in re.findall(r"\d+", release)[:3]]

    def distance(release: str) -> list[int]:
        return [abs(a - b) for a, b in zip(numbers(release), numbers(version), strict=True)]

    return min(releases, key=distance)


async def _tried(
    trial: _Trial, given: Repro, releases: Sequence[str], host: Host, run: Run
) -> _Trial:
    """What was only read from the post's words is given up where it cannot be right."""
    repro = trial.repro
    if not trial.find.is_snippet:
        report = await examine(repro.source, host, resolve(repro.device))
        lacks_webgl = any(finding.kind is FindingKind.WEBGL_VERSION for finding in report.findings)
        if lacks_webgl and repro.device != given.device:
            trial = replace(trial, repro=replace(repro, device=given.device))
            return await _tried(trial, given, releases, host, run)
        report = replace(report, engine=repro.engine, device=resolve(repro.device).name)
        return replace(trial, report=report)
    report = await run(repro)
    if report.verdict is Verdict.INVALID:
        for other in _stand_ins(trial, report, given, releases):
            if other != repro and (retried := await run(other)).verdict is not Verdict.INVALID:
                note = f"It did not run as the post says: {report.message}"
                note += f" So {other.engine} ran." * (other.engine != repro.engine)
                return _Trial(trial.find, other, retried, (*trial.departures, note))
    return replace(trial, report=report)


def _stand_ins(
    trial: _Trial, refusal: Report, given: Repro, releases: Sequence[str]
) -> Iterator[Repro]:
    if trial.find.needs_package and releases and not _is_chosen(given, "engine"):
        yield replace(trial.repro, engine=f"tfjs@{releases[-1]}")
    if not refusal.position:
        yield replace(trial.repro, options=given.options)
        # The user's options may be those of our own engine.
        yield replace(given, source=trial.repro.source)


def _notes(shown: _Trial, others: Sequence[_Trial], post: Post, given: Repro) -> Iterator[Finding]:
    find = shown.find
    said = [
        f"This is the {find.kind} at line {find.line} of the post.",
        *_assumptions(shown, given),
    ]
    yield Finding(FindingKind.ASSUMED, " ".join(said))
    for trial in others:
        subject = f"Apart from it, the {trial.find.kind} at line {trial.find.line}"
        yield Finding(FindingKind.OTHER_CANDIDATE, f"{subject} {_outcome(trial)}")
    if post.left_out:
        message = f"The post has {post.left_out} more; paste those by themselves."
        yield Finding(FindingKind.OTHER_CANDIDATE, message)
    assert shown.report
    if any(finding.kind is FindingKind.ASK_FOR for finding in shown.report.findings):
        return
    if not find.is_snippet and onnx_runtime.is_named_in(given.source):
        yield Finding(FindingKind.ASK_FOR, _ask(given))
    elif not shown.report.pasted and not any(each.is_snippet for each in post.finds):
        yield Finding(FindingKind.ASK_FOR, f"There is no code or shader with this log. {_ASK}")


def _outcome(trial: _Trial) -> str:
    if trial.report is None:
        return "was not run."
    if trial.find.is_snippet and not trial.has_answer:
        return f"cannot run. {trial.report.message}"
    return f"gives {trial.report.verdict}."


def _assumptions(shown: _Trial, given: Repro) -> Iterator[str]:
    setup, repro = shown.find.setup, shown.repro
    if shown.find.is_snippet:
        if setup.release and repro.engine == f"tfjs@{setup.release}":
            yield f"It ran on tf.js {setup.release}, which the post names."
        elif setup.release and _is_chosen(given, "engine"):
            yield f"The post names tf.js {setup.release}, but you chose {given.engine}."
        elif not setup.release:
            yield f"The post names no release, so it ran on {repro.engine}."
        named = shown.find.options.items()
        taken = [(key, value) for key, value in named if repro.options.get(key) == value]
        if taken:
            listed = ", ".join(f"{key}={str(value).lower()}" for key, value in taken)
            yield f"From the post come {listed}."
    if setup.device and _is_chosen(given, "device"):
        yield f"The post names “{setup.device}”, but you chose the device."
    elif setup.device and repro.device == setup.profile:
        yield f"For “{setup.device}”, the nearest profile is {setup.profile}."
    elif setup.device:
        yield f"The profile for “{setup.device}” could not have run this, so it was not used."
