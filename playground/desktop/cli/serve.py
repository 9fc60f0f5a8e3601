"""Serve the playground's page on 127.0.0.1, and print its address."""

import argparse
import contextlib

from playground.core.errors import InvalidInputError
from playground.desktop.site.address import add_address_option
from playground.desktop.site.build import Site, build_site
from playground.desktop.site.server import SiteServer
from playground.desktop.site.tools import progress

# Browsers keep a draft for each address, so the same port brings the last one back.
_USUAL_PORT = 8765


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--port",
        type=int,
        metavar="N",
        help=f"0 for any free port (default: {_USUAL_PORT}, if it is free)",
    )
    add_address_option(parser)


def main(arguments: argparse.Namespace) -> int:
    site = build_site(public_address=arguments.address)
    with _listen(site, arguments.port) as server, contextlib.suppress(KeyboardInterrupt):
        print(f"The playground is at {server.address}", flush=True)
        if arguments.address:
            progress(f"Its links point at {arguments.address}")
        server.serve_forever()
    return 0


def _listen(site: Site, port: int | None) -> SiteServer:
    try:
        return SiteServer(site, _USUAL_PORT if port is None else port)
    except (OSError, OverflowError) as error:
        if port is None:
            return SiteServer(site)
        raise InvalidInputError(f"Cannot listen on port {port}: {error}") from None
