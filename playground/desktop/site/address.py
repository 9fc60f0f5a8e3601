"""Where other people can open the playground. Links are made for that place."""

import argparse
import os
import re

SETTING = "PLAYGROUND_ADDRESS"
# All of it stands as it is in HTML, in Markdown and in a terminal.
_ADDRESS = re.compile(r"https?://[\w.:\[\]-]+(/[\w.~%@+=,:/-]*)?", re.ASCII | re.IGNORECASE)


def add_address_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--address",
        type=read_address,
        default=os.environ.get(SETTING, ""),
        metavar="URL",
        help=f"where the site is published, for links that others can open (${SETTING})",
    )


def read_address(text: str) -> str:
    """Ends in a slash unless it names the page, as a host would otherwise redirect or refuse it."""
    if not (address := text.strip()):
        return ""
    if not (match := _ADDRESS.fullmatch(address)):
        raise argparse.ArgumentTypeError(
            f"{address[:200]!r} (from this option or ${SETTING}) is not an address such as"
            " https://example.org/playground/, with no query, fragment or password"
        )
    return address if (match[1] or "").endswith(("/", ".html")) else f"{address}/"


def whole_link(address: str, link: str | None) -> str | None:
    return address + link if address and link else None
