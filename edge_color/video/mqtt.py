"""Publishing a message a frame to an MQTT broker."""

import threading
import time
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from paho.mqtt.client import MQTT_ERR_SUCCESS, Client
from paho.mqtt.enums import CallbackAPIVersion

from edge_color.errors import InputError
from edge_color.video.frame import Frame
from edge_color.video.receivers import CONNECT_SECONDS, RETRY_SECONDS, Link, split_address
from edge_color.video.sinks import Encoder

if TYPE_CHECKING:
    from edge_color.runtime.result import Result

PORTS = {"mqtt": 1883, "mqtts": 8883}
KEEPALIVE_SECONDS = 5
LAST_WAIT_SECONDS = 1
# A live reader wants news, so little is held for a slow broker. A file outruns any network for a
# moment, and its messages are worth waiting for.
MAX_UNSENT_LIVE, MAX_UNSENT = 16, 4096
MAX_UNSENT_BYTES = 32 << 20


class MqttSink:
    """Never waits while frames flow: a broker that is down or slow misses messages.

    paho's own thread sends them, and reconnects.
    """

    def __init__(self, url: str, default_topic: str, encode: Encoder, live: bool) -> None:
        self._address = address = split_address(url)
        self._topic = unquote(address.path[1:]) or default_topic
        if address.query or any(sign in self._topic for sign in "+#\0"):
            raise InputError(f"An MQTT topic cannot hold +, # or ?; rename {self._topic!r}.")
        self._encode, self._max_unsent = encode, MAX_UNSENT_LIVE if live else MAX_UNSENT
        self._link, self._answered = Link(url), threading.Event()
        self._frames = self._queued = self._sent = self._lost = 0
        self._closed = False
        self._client = client = Client(CallbackAPIVersion.VERSION2)
        client.on_connect, client.on_connect_fail = self._on_connect, self._on_failure
        client.on_disconnect, client.on_publish = self._on_failure, self._on_sent
        client.connect_timeout = CONNECT_SECONDS
        client.reconnect_delay_set(1, RETRY_SECONDS)
        if address.username:
            client.username_pw_set(unquote(address.username), unquote(address.password or ""))
        if address.scheme == "mqtts":
            client.tls_set()

    def connect(self) -> None:
        """Waits briefly for the broker's answer, so that it gets the first frame too."""
        host, port = self._address.hostname, self._address.port or PORTS[self._address.scheme]
        self._client.connect_async(str(host), port, KEEPALIVE_SECONDS)
        self._client.loop_start()
        if not self._answered.wait(LAST_WAIT_SECONDS):
            self._link.down("no answer")

    @property
    def missed(self) -> int:
        return self._frames - self._sent

    def _on_connect(self, client: Any, data: Any, flags: Any, reason: Any, properties: Any) -> None:
        self._lost = self._queued - self._sent  # paho empties its queue when it reconnects
        if reason.is_failure:
            self._link.down(str(reason).lower())
        else:
            self._link.up()
        self._answered.set()

    def _on_failure(self, *details: Any) -> None:
        if not self._closed:
            self._link.down("no connection")
        self._answered.set()

    def _on_sent(self, *details: Any) -> None:
        self._sent += 1

    def _unsent(self) -> int:
        return self._queued - self._sent - self._lost

    def write(self, number: int, frame: Frame, result: "Result") -> None:
        self._frames += 1
        if self._client.is_connected() and self._unsent() < self._max_unsent:
            message = self._encode(number, frame, result).rstrip()
            if self._unsent() * len(message) < MAX_UNSENT_BYTES:
                self._queued += self._client.publish(self._topic, message).rc == MQTT_ERR_SUCCESS

    def close(self) -> None:
        self._closed, deadline = True, time.monotonic() + LAST_WAIT_SECONDS
        while self._client.is_connected() and self._unsent() > 0 and time.monotonic() < deadline:
            time.sleep(0.01)
        self._client.disconnect()
