"""The repro on every device, the chosen device's profile, and real devices as measured."""

from playground.app.ui.tools.devices.tool import Devices

__all__ = ["Devices"]
