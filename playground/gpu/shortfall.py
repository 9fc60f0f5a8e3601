"""Emulation can only take away, so say where a profile asks for more than the real GPU has."""

from playground.core.host import Host
from playground.core.kinds import FindingKind
from playground.core.report import Finding
from playground.gpu.capabilities import Capabilities
from playground.gpu.context import Context
from playground.gpu.profiles import Profile, resolve

_AMOUNTS = {
    "webgl": "WebGL {}",
    "max_texture_size": "textures of {} texels a side",
    "texture_units": "{} texture units",
    "fragment_uniform_vectors": "{} uniform vectors",
    "int_bits": "{}-bit ints",
}
_TARGETS = {"renders_float32": "float32", "renders_float16": "float16"}


async def shortfalls(host: Host, profile: Profile) -> tuple[Finding, ...]:
    if not any(getattr(profile, limit) for limit in (*_AMOUNTS, *_TARGETS)):
        return ()
    webgl = 1 if profile.webgl == 1 else None
    async with await Context.open(host, resolve("native"), webgl) as real:
        return compare(profile, real.capabilities)


def compare(profile: Profile, real: Capabilities) -> tuple[Finding, ...]:
    gaps = [
        f"has {amount.format(wanted)}, but the real GPU only {amount.format(had)}"
        for limit, amount in _AMOUNTS.items()
        if (wanted := getattr(profile, limit) or 0) > (had := getattr(real, limit))
    ]
    gaps += [
        f"renders to {target}, but the real GPU does not"
        for limit, target in _TARGETS.items()
        if getattr(profile, limit) and not getattr(real, limit)
    ]
    return tuple(
        Finding(
            FindingKind.PROFILE_EXCEEDS_GPU,
            f"The profile {profile.name} {gap}; the lower limit applies.",
        )
        for gap in gaps
    )
