"""One HTML file that runs a repro's shaders and draws on a phone too old for the playground."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from playground.core.errors import DeviceLimitError, EngineError, InvalidInputError
from playground.core.graph import Array, Graph, Settings
from playground.core.host import Host
from playground.core.kinds import FindingKind
from playground.core.plan import Command, CreateTexture, Draw, Plan, ReadTexture
from playground.core.report import Report, Verdict
from playground.core.repro import Repro
from playground.core.trace import Observation
from playground.engines import engine_named
from playground.formats.capture import capture_in
from playground.formats.link import link_or_none
from playground.glsl.reader import Glsl
from playground.gpu.context import Context
from playground.gpu.profiles import Profile, resolve
from playground.gpu.wire import Encoder
from playground.run import run
from playground.sources.logs.mending import vertex_shader_for
from playground.tensor.primitives.sources import Generated
from playground.tools.captured_script import as_script
from playground.tools.edits import Edits, follow_edits
from playground.tools.exports import replay_checks, replay_uploads
from playground.tools.exports.evidence import AMPLIFICATION
from playground.tools.exports.templates import as_json, filled
from playground.tools.extract import extract
from playground.tools.plans import oldest_webgl
from playground.tools.triage.remedies import settings_text
from playground.tools.triage.trials import on_nearest_release

# Elements to check, over all results and in each.
_SAMPLES, _FEWEST_SAMPLES, _MOST_SAMPLES = 1200, 16, 400
_LONGEST_LINK = 4000
_NO_PLAN = (
    "A replay holds the WebGL draws of the built-in engine or of tf.js, and this run has none."
    " Export the standalone page instead: it runs the library itself."
)


async def replay_html(repro: Repro, host: Host, inputs: Mapping[str, Array] | None = None) -> str:
    """Records the repro under its device's profile. Raises InvalidInputError if nothing can be.

    Of a capture, it records the failing step alone, and again with each flag that might help.
    """
    variants: list[Settings] = []
    if capture_in(repro):
        repro, inputs, variants = await _failing_step(repro, host)
    observations: list[Observation] = []

    async def attempt(placed: Repro, _: Edits) -> Report:
        observations.clear()
        return await run(placed, host, inputs=inputs, on_observation=observations.append)

    report = (await follow_edits(repro, attempt)).report
    if report.candidates:
        return await replay_html(report.candidates[0].repro, host, inputs)
    if report.verdict is Verdict.INVALID:
        raise InvalidInputError(report.message, report.position)
    if report.programs and report.graph and not any(step.plan for step in observations):
        raise InvalidInputError(_NO_PLAN)
    profile = resolve(repro.device)
    encoder = Encoder()
    if report.graph and observations:
        needs, steps = await _recorded(report, observations, host, profile, encoder)
    else:
        needs, steps = _pasted(report, encoder)
    if not any(step["commands"] or step["carried"] for step in steps):
        raise InvalidInputError(f"There is nothing to replay: no shader ran. {report.message}")
    link = link_or_none(repro) or ""
    recording = {
        "engine": engine_named(repro.engine).label,
        "profile": profile.emulation,
        "link": link if len(link) <= _LONGEST_LINK else "",
        "recorded": {
            "verdict": report.verdict,
            "message": report.message,
            "renderer": report.renderer,
        },
        "refusal_verdicts": {
            kind: Verdict.of_refusal(kind)
            for kind in FindingKind
            if Verdict.of_refusal(kind) is not Verdict.LIMIT
        },
        "needs": needs,
        "steps": steps,
        "variants": await _variants(repro, host, inputs, variants, observations, encoder),
        **_by_line(encoder.sources),
    }
    scripts = (await host.call("replay.scripts", {})).payload
    return filled("replay.html", recording=as_json(recording), scripts="\n".join(scripts))


async def _failing_step(
    repro: Repro, host: Host
) -> tuple[Repro, Mapping[str, Array], list[Settings]]:
    """That of a capture, or else all its steps, as a script; its inputs; and flags to try on it."""
    report = await run(repro, host)
    if report.graph is None:
        raise InvalidInputError(f"There is nothing to replay. {report.message}")
    repro = await on_nearest_release(repro, host)
    if (step := report.first_divergence) is None:
        return *as_script(repro, report.graph), []
    if any(finding.kind is FindingKind.DEVICE_ONLY for finding in report.findings):
        # It passes here, so no run here can tell which earlier steps it needs.
        unjudged = (replace(each, verdict=None) for each in report.steps)
        report = replace(report, steps=tuple(unjudged))
    flags = engine_named(repro.engine).workarounds(repro.options, long_shots=True)
    return *await extract(repro, host, report, step.index), flags


async def _variants(
    repro: Repro,
    host: Host,
    inputs: Mapping[str, Array] | None,
    candidates: Sequence[Settings],
    as_given: Sequence[Observation],
    encoder: Encoder,
) -> list[dict[str, Any]]:
    """A recording for each candidate with which the last step draws, and with new shaders."""
    seen, variants = {_shaders(as_given)}, []
    for settings in candidates:
        observations: list[Observation] = []
        changed = replace(repro, options={**repro.options, **settings})
        report = await run(changed, host, inputs=inputs, on_observation=observations.append)
        if observations and observations[-1].draws and _shaders(observations) not in seen:
            seen.add(_shaders(observations))
            needs, steps = await _recorded(
                report, observations, host, resolve(repro.device), encoder
            )
            variants.append({"settings": settings_text(settings), "needs": needs, "steps": steps})
    return variants


def _shaders(observations: Sequence[Observation]) -> frozenset[str]:
    return frozenset(program.source for step in observations for program in step.programs)


async def _recorded(
    report: Report,
    observations: Sequence[Observation],
    host: Host,
    profile: Profile,
    encoder: Encoder,
) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    assert report.graph
    needs = _needs([command for step in observations for command in step.plan])
    reads = await _rehearse(observations, host, profile, needs["webgl"])
    return needs, _steps(report, report.graph, observations, reads, encoder)


def _by_line(sources: Iterable[str]) -> dict[str, Any]:
    """Shaders have most of their lines in common, so each line is stored once."""
    numbers: dict[str, int] = {}
    shaders = [
        [numbers.setdefault(line, len(numbers)) for line in source.split("\n")]
        for source in sources
    ]
    return {"lines": list(numbers), "shaders": shaders}


def _needs(commands: Sequence[Command]) -> dict[str, Any]:
    textures = [command for command in commands if isinstance(command, CreateTexture)]
    draws = [command for command in commands if isinstance(command, Draw)]
    formats: dict[int, str] = {}
    targets = set()
    for command in commands:
        if isinstance(command, CreateTexture):
            formats[command.texture] = command.format
        elif isinstance(command, Draw):
            targets.add(formats[command.target])
    return {
        "webgl": oldest_webgl(commands),
        "size": max((max(texture.width, texture.height) for texture in textures), default=1),
        "units": max((len(draw.samplers) for draw in draws), default=0),
        "textures": sorted({texture.format for texture in textures}),
        "targets": sorted(targets),
        "targets_at_once": 1 + max((len(draw.more_targets) for draw in draws), default=0),
    }


async def _rehearse(
    observations: Sequence[Observation], host: Host, profile: Profile, webgl: int
) -> list[list[Array]]:
    """What each step reads here: results are found in it, so no engine's layout need be known."""
    reads: list[list[Array]] = [[] for _ in observations]
    async with await Context.open(host, profile, webgl) as context:
        try:
            for observation, texels in zip(observations, reads, strict=True):
                for batch in _up_to_each_read(observation.plan):
                    texels.extend((await context.execute(batch)).texels.values())
        except (DeviceLimitError, EngineError):
            if not any(observation.failure for observation in observations):
                raise
    return reads


def _up_to_each_read(plan: Plan) -> list[Plan]:
    """An Outcome keeps one read of a texture, and tf.js reads many results through the same one."""
    ends = [index + 1 for index, command in enumerate(plan) if isinstance(command, ReadTexture)]
    return [
        plan[start:end]
        for start, end in zip([0, *ends], [*ends, len(plan)], strict=True)
        if start < end
    ]


def _steps(
    report: Report,
    graph: Graph,
    observations: Sequence[Observation],
    reads: Sequence[Sequence[Array]],
    encoder: Encoder,
) -> list[dict[str, Any]]:
    generated = replay_uploads.generated_in(graph)
    makers = {tensor.id: index for index, call in enumerate(graph.steps) for tensor in call.results}
    count = _SAMPLES // max(1, sum(map(len, reads)))
    count = min(max(count, _FEWEST_SAMPLES), _MOST_SAMPLES)
    drifts: list[float] = []
    tainted: set[int] = set()
    steps = []
    for step, observation, texels in zip(report.steps, observations, reads, strict=False):
        inputs = sorted({makers[tensor.id] for tensor in step.call.inputs})
        drift = max((drifts[index] for index in inputs), default=0.0)
        drifts.append(drift + replay_checks.relative_tolerance(step))
        failed = bool(step.verdict and step.verdict.failed)
        # After a failure, what was expected here rests on wrong inputs.
        is_moot = not tainted.isdisjoint(inputs)
        if failed or is_moot:
            tainted.add(step.index)
        slack = AMPLIFICATION * drift
        checks = [] if is_moot else replay_checks.checks_of(step, texels, count, slack)
        has_built = all(program.ok or program.read_back for program in step.programs)
        steps.append(
            {
                "title": f"{step.name} = {step.call.op} on line {step.call.position.line}",
                "inputs": inputs,
                "recorded": {"verdict": step.verdict, "message": step.message},
                # The engine gave up before any shader could, so there is nothing to try again.
                "carried": failed and has_built and not checks and not is_moot,
                "commands": _commands(observation, generated, encoder),
                "checks": checks,
            }
        )
    return steps


def _commands(
    observation: Observation, generated: Sequence[Generated], encoder: Encoder
) -> list[dict[str, Any]]:
    read_backs = {program.source for program in observation.programs if program.read_back}
    encoded = []
    for command in observation.plan:
        extra: dict[str, Any] = {}
        if isinstance(command, CreateTexture) and command.data is not None:
            extra = {"upload": replay_uploads.describe(command, generated)}
            command = replace(command, data=None)
        elif isinstance(command, Draw) and command.fragment in read_backs:
            extra = {"readBack": True}
        encoded.append(encoder.command(command) | extra)
    return encoded


def _pasted(report: Report, encoder: Encoder) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """A pasted shader is compiled, and not drawn."""
    if not report.pasted or any(
        finding.kind is FindingKind.TOO_PARTIAL for finding in report.findings
    ):
        return {}, []
    source = report.pasted[0].source
    webgl = Glsl(source).webgl
    draw = Draw(vertex_shader_for(source, webgl), source, 0, {})
    step = {
        "title": "The pasted shader",
        "inputs": [],
        "recorded": {"verdict": report.verdict, "message": report.message},
        "carried": False,
        "commands": [encoder.command(draw) | {"bands": 0}],
        "checks": [],
    }
    return _needs([]) | {"webgl": webgl}, [step]
