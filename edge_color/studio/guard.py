"""Who may talk to the studio. Every request passes through here."""

import ipaddress
import re
import secrets
import socket

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY_BYTES = 256 << 10
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
NEEDS_TOKEN = (
    "Each start of the studio makes a new token; open the address that it printed after "
    '"Studio:" (for the service, see journalctl -u edge-color).'
)


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True


class Guard:
    """`token` is None on loopback. `host` and `port` are what the server was bound to."""

    def __init__(self, host: str, port: int, token: str | None) -> None:
        self._token, self._cookie = token, f"edge-color-{port}"
        own = socket.gethostname().lower()
        self._names = {"localhost", host.lower(), *((own, f"{own}.local") if token else ())}

    def _knows(self, host: str) -> bool:
        """Another site can point its own name at this device, but it cannot own an address."""
        name = re.sub(r":\d+$", "", host.lower()).strip("[]")
        return name in self._names or (
            _is_address(name) and (bool(self._token) or ipaddress.ip_address(name).is_loopback)
        )

    def _matches(self, offered: str | None) -> bool:
        return bool(
            self._token
            and offered
            and secrets.compare_digest(offered.encode(), self._token.encode())
        )

    def refusal(self, request: Request) -> tuple[int, str] | None:
        headers, host = request.headers, request.headers.get("host", "")
        stated = self._matches(request.query_params.get("token"))
        if not self._knows(host):
            return 403, "Unknown host name; use the device's address."
        if headers.get("origin", f"http://{host}") not in (f"http://{host}", f"https://{host}"):
            return 403, "Another site may not use the studio."
        is_link = request.scope["path"] == "/" and headers.get("sec-fetch-dest") == "document"
        if headers.get("sec-fetch-site") == "cross-site" and not (is_link or stated):
            return 403, "Another site may not use the studio."
        if self._token and not (stated or self._matches(request.cookies.get(self._cookie))):
            return 401, NEEDS_TOKEN
        if request.method in ("GET", "HEAD"):
            return None
        if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
            return 413, f"A request must state its length, of at most {MAX_BODY_BYTES >> 10} KiB."
        if not headers.get("content-type", "").startswith("application/json"):
            return 415, "Send JSON."
        return None

    def with_cookie(self, response: Response) -> Response:
        """The page's own requests then carry the token."""
        if self._token:
            response.set_cookie(self._cookie, self._token, httponly=True, samesite="strict")
        return response

    def around(self, app: ASGIApp) -> ASGIApp:
        async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
            async def send_with_headers(message: Message) -> None:
                if message["type"] == "http.response.start":
                    MutableHeaders(scope=message).update(HEADERS)
                await send(message)

            refusal = self.refusal(Request(scope))
            answer = PlainTextResponse(refusal[1], refusal[0]) if refusal else app
            await answer(scope, receive, send_with_headers)

        return guarded
