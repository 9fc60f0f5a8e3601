"""Write the static site, for any file host, under any sub-path."""

import argparse
from pathlib import Path

from playground.core.errors import InvalidInputError
from playground.desktop.site.address import add_address_option
from playground.desktop.site.build import build_site, write_site

_OUR_PAGE = b'<meta name="generator" content="webgl-tensor-playground">'


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="made if it does not exist")
    parser.add_argument(
        "--releases",
        action="extend",
        type=lambda versions: versions.replace(",", " ").split(),
        default=[],
        metavar="A,B",
        help="more releases to ship, such as 3.10.0 for tf.js, or ort@1.22.0",
    )
    add_address_option(parser)


def main(arguments: argparse.Namespace) -> int:
    folder: Path = arguments.folder
    index = folder / "index.html"
    if folder.exists() and not folder.is_dir():
        raise InvalidInputError(f"{folder} is a file, not a folder.")
    if index.exists() and _OUR_PAGE not in index.read_bytes():
        raise InvalidInputError(f"{index} is some other page; choose another folder.")
    write_site(build_site(arguments.releases, arguments.address), folder)
    print(f"Wrote the site to {folder}")
    return 0
