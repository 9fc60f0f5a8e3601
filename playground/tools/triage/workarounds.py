"""Looks for what avoids a fault on the same release, and proves each remedy on the original."""

from collections.abc import Sequence

from playground.core.graph import Settings
from playground.core.kinds import FindingKind
from playground.engines.tfjs import workarounds as tfjs
from playground.tools.triage.case import Case, is_large
from playground.tools.triage.cpu_kernels import move_kernels
from playground.tools.triage.remedies import Remedy, RemedyKind, settings_text
from playground.tools.triage.result import OnBackend
from playground.tools.triage.scripts import settings_of
from playground.tools.triage.trials import Variant


class Workarounds:
    """A `brief` search skips unlikely flags, and pairs."""

    def __init__(self, case: Case, brief: bool) -> None:
        self._case, self._brief = case, brief
        self._chosen = {**settings_of(case.graph, case.engine), **case.repro.options}
        # Only a library's settings can be made in the user's own code.
        self._has_remedies = case.engine.library is not None

    async def search(self) -> None:
        fault = self._case.failure.fault
        if fault and fault.is_of_storage:
            # A flag seldom adds bits, so what leaves the GPU comes first.
            await self._try_backends()
            await self._find_flags(is_thorough=False)
        else:
            await self._find_flags(is_thorough=not self._brief)
            if fault and fault.symptom is FindingKind.INT_LITERAL and self._has_remedies:
                await self._try_shim()
            await self._try_backends()

    async def _find_flags(self, *, is_thorough: bool) -> None:
        case = self._case
        listed = case.engine.workarounds(self._chosen, long_shots=is_thorough)
        if case.engine.takes_flags and not (case.is_slow or case.graph.is_recorded):
            # This tells which flags it asks for, and so spares the runs with all the others.
            await case.trials.run(case.repro.source)
        if not is_thorough and tfjs.UNPACKED in listed:
            unpacked = await case.ask(Variant(settings=tfjs.UNPACKED), confirm=False)
            if not unpacked.is_cured:
                # A flag that the user set does not follow that one.
                implied = [s for s in tfjs.PACKING if self._chosen.keys().isdisjoint(s)]
                listed = [settings for settings in listed if settings not in implied]
        await self._try_each(listed)
        if is_thorough and not case.found.workarounds:
            await self._try_each(case.engine.combinations(case.found.tried))
        elif is_thorough and self._has_remedies and not is_large(case.graph):
            await self._add_a_flag()

    async def _add_a_flag(self) -> None:
        """Where no workaround is enough, another fault is left, and may have one of its own."""
        found = self._case.found
        if not any(remedy.settings in found.workarounds for remedy in found.remedies):
            for other in found.tried:
                if await self._prove({**other, **found.workarounds[0]}):
                    return

    async def _try_each(self, listed: Sequence[Settings]) -> None:
        case = self._case
        for settings in listed:
            case.publish(status=f"Trying {settings_text(settings)}")
            is_remedied = any(remedy.kind is RemedyKind.FLAGS for remedy in case.found.remedies)
            wants_proof = not (is_remedied and case.is_slow)
            answer = await case.ask(Variant(settings=settings), confirm=wants_proof)
            if not answer.outcome.is_possible:
                continue
            case.publish(tried=(*case.found.tried, settings))
            if answer.is_cured and (answer.is_on_gpu or self._chosen.get("backend") == "wasm"):
                case.publish(workarounds=(*case.found.workarounds, settings))
                if self._has_remedies and wants_proof:
                    await self._prove(settings)

    async def _prove(self, settings: Settings) -> bool:
        """Whether all of the original passes with these. If code can make them, it is a remedy."""
        outcome = await self._case.run_original(Variant(settings=settings))
        if not self._case.is_pass(outcome):
            return False
        if code := await self._code_for(settings):
            kind = RemedyKind.BACKEND if "backend" in settings else RemedyKind.FLAGS
            self._case.offer(Remedy(kind, code, outcome.drift, settings))
        return True

    async def _code_for(self, settings: Settings) -> str | None:
        """An option wins over what the user's code sets, but what is pasted above it does not."""
        case = self._case
        plain = case.engine.settings_code(settings, self._chosen)
        is_contested = case.graph.is_recorded or not self._chosen.keys().isdisjoint(settings)
        if not (is_contested and case.engine.follows_script_settings):
            return plain
        is_overruled = not case.repro.options.keys().isdisjoint(settings)
        # No code can overrule the option `backend`, which stands for the user's own call.
        variant = Variant(settings=settings if is_overruled and "backend" in settings else {})
        held = tfjs.held_settings_code(settings)
        for code in [held] if is_overruled else [plain, held]:
            if (await case.run_below(code, variant)).passed:
                return code
        return None

    async def _try_shim(self) -> None:
        case, variant = self._case, Variant(is_shimmed=True)
        case.publish(status="Trying the shaderSource shim")
        code = (await case.trials.host.call("tfjs.shim", {})).payload
        if case.graph.is_recorded:
            outcome = await case.run_below(code)
            is_cured = outcome.passed
        else:
            is_cured = (await case.ask(variant)).is_cured
            outcome = await case.run_original(variant) if is_cured else case.failure
        if is_cured:
            case.publish(shim=code)
        if case.is_pass(outcome):
            case.offer(Remedy(RemedyKind.SHIM, code, outcome.drift))

    async def _try_backends(self) -> None:
        """The last of them first: that is the one on the CPU, whose verdict says the most."""
        case = self._case
        names = [str(name) for name in case.engine.choices.get("backend", ())]
        for name in reversed(names):
            case.publish(status=f"Trying the {name} backend")
            if name == self._chosen.get("backend", names[0]):
                verdict = case.failure.verdict if case.failure.is_possible else None
                self._note(OnBackend(name, verdict, case.failure.message))
                continue
            answer = await case.ask(Variant(settings={"backend": name}))
            self._note(OnBackend(name, answer.verdict, answer.outcome.message))
            is_remedy = answer.is_cured and await self._prove({"backend": name})
            if is_remedy and name == "cpu":
                await move_kernels(case)

    def _note(self, row: OnBackend) -> None:
        self._case.publish(backends=(row, *self._case.found.backends))
