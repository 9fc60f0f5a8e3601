"""Bytes to and from a page. Playwright carries text only, and no message may be very long."""

import base64

import playwright.async_api as playwright

PIECE_BYTES = 6 * 2**20
_APPEND = """async (pieces, text) => {
  pieces.push(await (await fetch(`data:;base64,${text}`)).blob());
}"""
_PIECE_OF = """(blob, [start, end]) => new Promise((resolve, reject) => {
  const reader = new FileReader();
  reader.onload = () => resolve(reader.result.split(",")[1]);
  reader.onerror = () => reject(reader.error);
  reader.readAsDataURL(blob.slice(start, end));
})"""


async def read_blob(blob: playwright.JSHandle) -> bytes:
    """Lets go of the handle, so that the page can free the bytes."""
    starts = range(0, await blob.evaluate("blob => blob.size"), PIECE_BYTES)
    pieces = [await blob.evaluate(_PIECE_OF, [at, at + PIECE_BYTES]) for at in starts]
    await blob.dispose()
    return b"".join(map(base64.b64decode, pieces))


async def buffer_in(tab: playwright.Page, data: bytes | memoryview) -> playwright.JSHandle:
    """An ArrayBuffer with these bytes."""
    pieces = await tab.evaluate_handle("[]")
    for at in range(0, len(data), PIECE_BYTES):
        await pieces.evaluate(_APPEND, base64.b64encode(data[at : at + PIECE_BYTES]).decode())
    return await pieces.evaluate_handle("pieces => new Blob(pieces).arrayBuffer()")
