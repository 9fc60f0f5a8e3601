"""The images of `--input`, decoded by the page's own service in a blank tab."""

import argparse
import asyncio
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
from playground.desktop.driver.blobs import buffer_in, read_blob
from playground.desktop.driver.browser import NoBrowserError, open_browser, summary
from playground.formats.images import check_pixels, decode_image, is_image
from playground.formats.inputs import identify

_WHAT_TO_GIVE = "--input takes a .npy file, as `numpy.save` writes it, or an image."
_CALL = "([method, payload, buffers]) => Playground.services[method](payload, buffers)"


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
    """A Host for a service that gives one buffer at most."""

    def __init__(self, tab: playwright.Page) -> None:
        self._tab = tab

    async def call(
        self, method: str, payload: Mapping[str, Any], buffers: Sequence[bytes | memoryview] = ()
    ) -> Reply:
        sent = [await buffer_in(self._tab, data) for data in buffers]
        reply = await self._tab.evaluate_handle(_CALL, [method, payload, sent])
        received = await read_blob(await reply.evaluate_handle("reply => new Blob(reply.buffers)"))
        return Reply(await reply.evaluate("reply => reply.payload"), [received])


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
        kind = identify(name, data, _WHAT_TO_GIVE)
        raise InvalidInputError(f"{name} is {kind}. {_WHAT_TO_GIVE}") from None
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
