"""This device, as test shaders find it: the Python end of `static/es5/device/measure.js`."""

from playground.core.host import Host
from playground.gpu.context import accepted
from playground.gpu.profiles import Profile, resolve


async def measure(host: Host, through: Profile | None = None) -> Profile:
    """The real device as a profile; with `through`, the device that this profile emulates."""
    reply = await host.call("gl.measure", {"profile": through.emulation if through else None})
    return resolve(accepted(reply)["profile"])
