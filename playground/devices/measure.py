"""This device, as test shaders find it: the Python end of `static/device-measure.js`."""

from playground.devices.profiles import Profile, resolve
from playground.engines.gl import accepted
from playground.host import Host


async def measure(host: Host, through: Profile | None = None) -> Profile:
    """The real device as a profile; with `through`, the device that this profile emulates."""
    reply = await host.call("gl.measure", {"profile": through.emulation if through else None})
    return resolve(accepted(reply)["profile"])
