"""Image files as pixels. The browser decodes them, so that they are what `fromPixels` gives."""

import re

import numpy as np

from playground.core.errors import InvalidInputError, PastLimitError
from playground.core.graph import Array
from playground.core.host import Host
from playground.core.limits import MAX_PIXELS

_MARK = re.compile(
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|BM....\0\0|....ftypavi[fs]", re.DOTALL
)


def is_image(data: bytes) -> bool:
    """Whether it is in one of the formats that browsers read."""
    return _MARK.match(data) is not None


async def decode_image(host: Host, name: str, data: bytes) -> Array:
    """As uint8 [height, width, 3]: upright, in sRGB, and black where it is fully transparent."""
    reply = await host.call("images.decode", {"max_pixels": MAX_PIXELS}, [data])
    if reply.payload is None:
        raise InvalidInputError(f"{name} is not a whole image that this browser can read.")
    check_pixels(name, *reply.payload)
    return np.frombuffer(reply.buffers[0], np.uint8).reshape(*reply.payload, 3)


def check_pixels(name: str, height: int, width: int) -> None:
    if height * width > MAX_PIXELS:
        raise PastLimitError(
            f"{name} is {width}×{height}, past the limit of {MAX_PIXELS:,} pixels for an image."
        )
