"""Drives the Udacity simulator in autonomous mode.

The simulator connects over a WebSocket and announces Engine.IO 4, but speaks version 3: it sends the pings
and never joins a namespace. Current Socket.IO servers drop its events, so its few packets are handled here.
"""

import base64
import json
import logging
import math
import threading
import uuid
from contextlib import suppress
from typing import Any

from websockets.exceptions import ConnectionClosed
from websockets.sync.server import Server, ServerConnection, serve

from lane_core.errors import LanewayError
from lane_core.images import decompress
from steering_control.logs.reader import FULL_LOCK, MPH
from steering_control.pipeline import SteeringModel

OPEN, CLOSE, PING, PONG, CONNECT, DISCONNECT, EVENT = "0", "1", "2", "3", "40", "41", "42"
LARGEST_PACKET_BYTES = 16 << 20
# Throttle for each m/s of missing speed, and what each frame adds to it.
PROPORTIONAL, INTEGRAL = 0.22, 0.0045

logger = logging.getLogger(__name__)


class Driver:
    """Answers one simulator's telemetry."""

    def __init__(self, model: SteeringModel, max_speed: float) -> None:
        self._model, self._max_speed = model, max_speed
        self._held_throttle = 0.0

    def answer(self, telemetry: Any) -> str:
        """Every frame gets a reply, since only a reply makes the simulator send the next one."""
        if not telemetry:
            self._held_throttle = 0.0
            return _event("manual", {})
        try:
            mph = str(telemetry["speed"])
            speed = float(mph.replace(",", ".")) * MPH
            angle, wanted = self._model.predict(decompress(base64.b64decode(telemetry["image"])))
            if not math.isfinite(speed + angle + wanted):
                raise LanewayError("the speed or the network's answer is not a finite number")
        except (LanewayError, KeyError, TypeError, ValueError) as error:
            logger.warning("coasting for a frame that cannot be used: %r", error)
            return _steer(0.0, 0.0)
        missing = min(wanted, self._max_speed) - speed
        self._held_throttle = min(max(self._held_throttle + INTEGRAL * missing, 0.0), 1.0)
        return _steer(-angle / FULL_LOCK, PROPORTIONAL * missing + self._held_throttle, "," in mph)


def open_server(model: SteeringModel, host: str, port: int, max_speed: float) -> Server:
    """A listening server; call its `serve_forever`. `max_speed` is in m/s."""
    one_at_a_time = threading.Lock()

    def converse(simulator: ServerConnection) -> None:
        driver = Driver(model, max_speed)
        greeting = {"sid": uuid.uuid4().hex, "upgrades": [], "pingInterval": 25_000, "pingTimeout": 60_000}
        with suppress(ConnectionClosed):
            for packet in (OPEN + _json(greeting), CONNECT, _steer(0.0, 0.0)):
                simulator.send(packet)
            for packet in map(str, simulator):
                if packet in (CLOSE, DISCONNECT):
                    return
                if packet.startswith(PING):
                    simulator.send(PONG + packet[1:])
                elif packet.startswith(f'{EVENT}["telemetry"'):
                    with one_at_a_time:
                        reply = driver.answer(_payload(packet))
                    simulator.send(reply)

    try:
        return serve(
            converse, host, port, compression=None, ping_interval=None, max_size=LARGEST_PACKET_BYTES
        )
    except OSError as error:
        raise LanewayError(f"cannot listen on {host}:{port}: {error.strerror}") from None


def _payload(packet: str) -> Any:
    """An event's data; the packet itself if that is not JSON."""
    try:
        return next(iter(json.loads(packet[len(EVENT) :])[1:]), None)
    except (ValueError, RecursionError):
        return packet


def _steer(steering: float, throttle: float, decimal_comma: bool = False) -> str:
    """The simulator parses in its machine's locale. Zero is written without a mark, to suit any."""
    values = {"steering_angle": steering, "throttle": throttle}
    texts = {name: f"{min(max(value, -1), 1):.4f}" if value else "0" for name, value in values.items()}
    mark = "," if decimal_comma else "."
    return _event("steer", {name: text.replace(".", mark) for name, text in texts.items()})


def _event(name: str, data: dict[str, str]) -> str:
    return EVENT + _json([name, data])


def _json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))
