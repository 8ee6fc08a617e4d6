"""What the network outputs share: their addresses, and telling the user when one is down."""

import logging
from urllib.parse import SplitResult, quote, unquote, urlsplit

from edge_color.errors import InputError
from edge_color.redaction import redact

log = logging.getLogger(__name__)

CONNECT_SECONDS, RETRY_SECONDS = 3, 2


def split_address(url: str) -> SplitResult:
    """Passwords are often typed unescaped, so everything up to the last @ is the login."""
    scheme, _, rest = url.partition("://")
    login, at, place = rest.rpartition("@")
    escaped = ":".join(quote(unquote(part), safe="") for part in login.split(":", 1))
    try:
        parts = urlsplit(f"{scheme}://{escaped}{at}{place}", allow_fragments=False)
        if parts.hostname and parts.hostname.encode("idna") and parts.port != 0:
            return parts
    except ValueError:
        pass
    raise InputError(f"Give an address as {scheme}://HOST[:PORT]/NAME, not {redact(url)}.")


class Link:
    """Logs each outage of a receiver once, and its end."""

    def __init__(self, url: str) -> None:
        self._name, self._is_down = redact(url), False

    def down(self, reason: str) -> None:
        if not self._is_down:
            log.warning("Cannot send to %s (%s); trying again as frames go on.", self._name, reason)
        self._is_down = True

    def up(self) -> None:
        if self._is_down:
            log.info("Sending to %s again.", self._name)
        self._is_down = False
