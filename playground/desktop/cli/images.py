"""The images of `--input`, decoded by the page's own service in a blank tab."""

import argparse
import asyncio
import base64
import io
import warnings
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import playwright.async_api as playwright
from PIL import Image, ImageOps, UnidentifiedImageError

from playground.core.errors import InvalidInputError
from playground.core.graph import Array
from playground.core.host import Reply
from playground.core.resources import STATIC
from playground.desktop.driver.browser import NoBrowserError, open_browser, summary
from playground.formats.images import check_pixels, decode_image, is_image
from playground.formats.inputs import identify

# Playwright carries text only, and no message may be very long.
_PIECE_BYTES = 6 * 2**20
_BYTES_OF = "text => fetch(`data:;base64,${text}`).then(reply => reply.arrayBuffer())"
_CALL = "([method, payload, buffers]) => Playground.services[method](payload, buffers)"
_PIECE_OF = """(reply, [start, end]) => new Promise(resolve => {
  const reader = new FileReader();
  reader.onload = () => resolve(reader.result.split(",")[1]);
  reader.readAsDataURL(new Blob([reply.buffers[0].slice(start, end)]));
})"""


def read_images(files: Mapping[str, bytes], arguments: argparse.Namespace) -> dict[str, Array]:
    """By name, as uint8 [height, width, 3]. A browser starts only if one of them needs it."""
    others = {name: _with_pillow(name, data) for name, data in files.items() if not is_image(data)}
    if rest := {name: data for name, data in files.items() if name not in others}:
        # On a thread of its own, since a test that calls this may be running an event loop.
        with ThreadPoolExecutor(1) as thread:
            return others | thread.submit(asyncio.run, _in_browser(rest, arguments)).result()
    return others


async def _in_browser(
    files: Mapping[str, bytes], arguments: argparse.Namespace
) -> dict[str, Array]:
    async with open_browser(arguments) as browser:
        try:
            tab = await browser.new_page()
            await tab.evaluate("self.Playground = { services: {} }")
            await tab.add_script_tag(path=STATIC / "services/images.js")
            return {name: await decode_image(_Tab(tab), name, data) for name, data in files.items()}
        except playwright.Error as error:
            raise NoBrowserError(f"The browser failed on an image: {summary(error)}.") from None


class _Tab:
    """A Host for a service that takes its buffers as one file, and gives one buffer at most."""

    def __init__(self, tab: playwright.Page) -> None:
        self._tab = tab

    async def call(
        self, method: str, payload: Mapping[str, Any], buffers: Sequence[bytes | memoryview] = ()
    ) -> Reply:
        pieces = [
            await self._tab.evaluate_handle(_BYTES_OF, base64.b64encode(data[at:end]).decode())
            for data in buffers
            for at, end in _spans(len(data))
        ]
        reply = await self._tab.evaluate_handle(_CALL, [method, payload, pieces])
        answer, size = await reply.evaluate("r => [r.payload, r.buffers[0]?.byteLength ?? 0]")
        parts = [base64.b64decode(await reply.evaluate(_PIECE_OF, span)) for span in _spans(size)]
        return Reply(answer, [b"".join(parts)])


def _spans(size: int) -> list[list[int]]:
    return [[start, start + _PIECE_BYTES] for start in range(0, size, _PIECE_BYTES)]


def _with_pillow(name: str, data: bytes) -> Array:
    """For the formats that no browser reads, such as TIFF and PGM."""
    try:
        with (
            warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
            Image.open(io.BytesIO(data)) as image,
        ):
            check_pixels(name, image.height, image.width)
            return _eight_bits(
                name, ImageOps.exif_transpose(image), is_netpbm=image.format == "PPM"
            )
    except Image.DecompressionBombError as error:
        raise InvalidInputError(f"{name} is past the limit for an image. {error}") from None
    except UnidentifiedImageError:
        kind = identify(name, data)
        raise InvalidInputError(f"{name} is {kind}; --input takes .npy or an image.") from None
    except (OSError, ValueError, SyntaxError):
        raise InvalidInputError(f"{name} is not a whole image.") from None


def _eight_bits(name: str, image: Image.Image, *, is_netpbm: bool) -> Array:
    """Sixteen bits are scaled, as a browser scales those of a PNG."""
    if image.mode.startswith("I;16") or (image.mode == "I" and is_netpbm):
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    elif image.mode in ("I", "F"):
        values = np.asarray(image)
        if not np.array_equal(values, np.asarray(image.convert("L"))):
            raise InvalidInputError(
                f"{name} holds values that are not whole numbers from 0 to 255. Save it as .npy."
            )
    return np.asarray(image.convert("RGB"))
