"""A link as a QR code, to get it onto a phone."""

import segno

# The format holds 2,953 bytes, but an old phone's camera cannot resolve a code that dense.
MAX_BYTES = 1200


def qr_data_uri(address: str) -> str | None:
    """An SVG image for an `img` element, or None if the address is too long."""
    if len(address.encode()) > MAX_BYTES:
        return None
    return segno.make_qr(address, error="l").svg_data_uri(scale=4, light="white")
