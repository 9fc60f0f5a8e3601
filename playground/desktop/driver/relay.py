"""A remote browser cannot reach our loopback server, so its requests go through its driver."""

import asyncio
import http.client
from urllib.parse import urlsplit

from playwright.async_api import Page, Route


async def relay(tab: Page, address: str) -> None:
    server = urlsplit(address).netloc

    def fetch(
        method: str, path: str, body: bytes | None, headers: dict[str, str]
    ) -> tuple[int, dict[str, str], bytes]:
        connection = http.client.HTTPConnection(server)
        try:
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            return response.status, dict(response.getheaders()), response.read()
        finally:
            connection.close()

    async def answer(route: Route) -> None:
        request = route.request
        path = urlsplit(request.url).path
        status, headers, body = await asyncio.to_thread(
            fetch, request.method, path, request.post_data_buffer, await request.all_headers()
        )
        await route.fulfill(status=status, headers=headers, body=body)

    await tab.context.route(f"{address}**", answer)
