"""Runs what a post holds, where the post says that it ran, and says what was assumed."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from playground.core.cost import is_heavy
from playground.core.errors import InvalidInputError
from playground.core.host import Host
from playground.core.kinds import FindingKind
from playground.core.report import Candidate, Finding, Report, Verdict
from playground.core.repro import Repro
from playground.engines import TfjsEngine, engine_named
from playground.engines.post_repros import as_named, is_chosen
from playground.engines.tfjs import versions
from playground.engines.tfjs.backends import PACKAGES
from playground.gpu.profiles import resolve
from playground.sources import onnx_runtime
from playground.sources.logs import examine
from playground.sources.posts import Find, Post
from playground.sources.script import parse

Run: TypeAlias = Callable[[Repro], Awaitable[Report]]

_MAX_RUNS = 8
_NEWEST = TfjsEngine(versions.NEWEST)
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


async def run_post(post: Post, given: Repro, host: Host, run: Run) -> Report:
    """The report on one candidate, which comes first among its `candidates`."""
    if not post.finds:
        message = f"This text holds no code and no log, so there is nothing to run. {_ask(given)}"
        return Report(Verdict.INVALID, message)
    trials: list[_Trial] = []
    for find in post.finds:
        plans = [_planned(each, given) for each in find.on_each_backend()]
        is_wanted = not trials or _may_replace(find, _shown(trials)) or _is_light(find)
        if not is_wanted or len(trials) >= _MAX_RUNS:
            trials.append(plans[0])
        elif find.is_snippet:
            trials.append(await _first_to_fail(plans, given, host, run))
        else:
            trials.append(await _examined(plans[0], given, host))
    shown = _shown(trials)
    assert shown.report
    others = sorted((trial for trial in trials if trial is not shown), key=lambda t: t.find.line)
    candidates = [trial.candidate for trial in (shown, *others)]
    named = _planned(shown.find, given)
    if named.repro.engine not in (shown.repro.engine, given.engine):
        candidates.insert(1, named.candidate)
    findings = (*shown.report.findings, *_notes(shown, others, post, given))
    return replace(
        shown.report,
        message=" ".join([shown.report.message, *shown.departures]),
        findings=(*findings, *_requests(shown, post, given)),
        candidates=tuple(candidates),
    )


def _planned(find: Find, given: Repro) -> _Trial:
    return _Trial(find, as_named(find, given))


def _shown(trials: Sequence[_Trial]) -> _Trial:
    """The first that runs. But of "this works, and this does not", the second is the point."""
    shown = trials[0]
    for trial in trials[1:]:
        is_better = trial.has_failed if shown.has_answer else trial.has_answer
        if is_better and _may_replace(trial.find, shown):
            shown = trial
    return shown


def _may_replace(find: Find, shown: _Trial) -> bool:
    is_sibling = find.comment == shown.find.comment and find.kind == shown.find.kind
    return not shown.has_answer or (is_sibling and not shown.has_failed)


def _is_light(find: Find) -> bool:
    """Whether it is worth running only for the verdict in the list."""
    try:
        return not find.is_snippet or not is_heavy(parse(find.content.source))
    except InvalidInputError:
        return False


async def _examined(log: _Trial, given: Repro, host: Host) -> _Trial:
    """A device that printed a shader for WebGL 2 has that, whatever its nearest profile has."""
    repro, profile = log.repro, resolve(log.repro.device)
    report = await examine(repro.source, host, profile)
    lacks_webgl = any(finding.kind is FindingKind.WEBGL_VERSION for finding in report.findings)
    if lacks_webgl and repro.device != given.device:
        return await _examined(_Trial(log.find, replace(repro, device=given.device)), given, host)
    return replace(log, report=replace(report, engine=repro.engine, device=profile.name))


async def _first_to_fail(plans: Sequence[_Trial], given: Repro, host: Host, run: Run) -> _Trial:
    """Words are a poor guide to which of several backends is the bad one, so each is tried."""
    trials: list[_Trial] = []
    for index, plan in enumerate(plans):
        # What the user chose may leave no difference between them.
        if all(plan.repro != earlier.repro for earlier in plans[:index]):
            trials.append(await _tried(await _on_a_loaded_release(plan, given, host), given, run))
            if trials[-1].has_failed or not trials[0].has_answer:
                return trials[-1]
    return trials[0]


async def _on_a_loaded_release(plan: _Trial, given: Repro, host: Host) -> _Trial:
    """Nothing is fetched for a stranger's post."""
    if is_chosen(given, "engine"):
        return plan
    named = engine_named(plan.repro.engine)
    if (nearest := await named.nearest_loaded(host)) == named:
        return plan
    note = f"The post names {named.label}, which is not loaded, so {nearest.release} ran."
    return _Trial(plan.find, replace(plan.repro, engine=nearest.name), departures=(note,))


async def _tried(plan: _Trial, given: Repro, run: Run) -> _Trial:
    """What was only read from the post's words is given up where it cannot be right."""
    report = await run(plan.repro)
    for other in _stand_ins(plan, report, given) if report.verdict is Verdict.INVALID else ():
        if other != plan.repro and (retried := await run(other)).verdict is not Verdict.INVALID:
            notes = [*plan.departures, f"It did not run as the post says: {report.message}"]
            if other.engine != plan.repro.engine:
                notes.append(f"So it ran on {engine_named(other.engine).label}.")
            return _Trial(plan.find, other, retried, tuple(notes))
    return replace(plan, report=report)


def _stand_ins(plan: _Trial, refusal: Report, given: Repro) -> Iterator[Repro]:
    needs_package = {plan.find.backend, *plan.find.own_backends} & {*PACKAGES}
    if needs_package and not is_chosen(given, "engine"):
        yield replace(plan.repro, engine=_NEWEST.name)
    if not refusal.position:
        yield replace(plan.repro, options=given.options)
        # The user's options may be those of our own engine.
        yield replace(given, source=plan.repro.source)


def _ask(post: Repro) -> str:
    if onnx_runtime.is_named_in(post.source):
        return f"Ask the reporter for the model. {onnx_runtime.advice_for(post.source)}"
    return _ASK


def _requests(shown: _Trial, post: Post, given: Repro) -> Iterator[Finding]:
    assert shown.report
    if shown.find.is_snippet or any(f.kind is FindingKind.ASK_FOR for f in shown.report.findings):
        return
    if onnx_runtime.is_named_in(given.source):
        yield Finding(FindingKind.ASK_FOR, _ask(given))
    elif not (shown.report.pasted or any(find.is_snippet for find in post.finds)):
        yield Finding(FindingKind.ASK_FOR, f"There is no code or shader with this log. {_ASK}")


def _notes(shown: _Trial, others: Sequence[_Trial], post: Post, given: Repro) -> Iterator[Finding]:
    subject = f"This is the {shown.find.kind} at line {shown.find.line} of the post."
    yield Finding(FindingKind.ASSUMED, " ".join([subject, *_assumptions(shown, given)]))
    for trial in others:
        subject = f"Apart from it, the {trial.find.kind} at line {trial.find.line}"
        yield Finding(FindingKind.OTHER_CANDIDATE, f"{subject} {_outcome(trial)}")
    if post.left_out:
        message = f"The post has {post.left_out} more; paste those by themselves."
        yield Finding(FindingKind.OTHER_CANDIDATE, message)


def _outcome(trial: _Trial) -> str:
    if trial.report is None:
        return "was not run."
    if trial.find.is_snippet and not trial.has_answer:
        return f"cannot run. {trial.report.message}"
    return f"gives {trial.report.verdict}."


def _assumptions(shown: _Trial, given: Repro) -> Iterator[str]:
    setup, repro = shown.find.setup, shown.repro
    if shown.find.is_snippet:
        engine = engine_named(repro.engine)
        if not setup.release:
            yield f"The post names no release, so it ran on {engine.label}."
        elif engine == TfjsEngine(setup.release):
            yield f"It ran on {engine.label}, which the post names."
        elif is_chosen(given, "engine"):
            yield f"The post names tf.js {setup.release}, but you chose {engine.label}."
        named = shown.find.options.items()
        if taken := [f"{k}={str(v).lower()}" for k, v in named if repro.options.get(k) == v]:
            yield f"From the post come {', '.join(taken)}."
    if setup.device and is_chosen(given, "device"):
        yield f"The post names “{setup.device}”, but you chose the device."
    elif setup.device and repro.device == setup.profile:
        yield f"For “{setup.device}”, the nearest profile is {setup.profile}."
    elif setup.device:
        yield f"The profile for “{setup.device}” could not have run this, so it was not used."
