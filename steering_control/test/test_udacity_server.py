import base64
import json
import math
import queue
import threading

import numpy as np
import pytest
from websockets.sync.client import connect

from lane_core.errors import LanewayError
from lane_core.images import compress, decompress
from steering_control.pipeline import SteeringModel
from steering_control.udacity import open_server

PATIENCE_S = 30
JPEG = compress(np.random.default_rng(0).integers(0, 255, (10, 20, 3), np.uint8).repeat(16, 0).repeat(16, 1))


@pytest.fixture(scope="module")
def model():
    return SteeringModel("udacity")


@pytest.fixture(scope="module")
def port(model):
    with open_server(model, "127.0.0.1", 0, max_speed=2.0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.socket.getsockname()[1]


def telemetry(speed):
    return {"steering_angle": "0", "throttle": "0", "speed": speed, "image": base64.b64encode(JPEG).decode()}


@pytest.mark.parametrize(("mark", "other"), [(".", ","), (",", ".")])
def test_an_independent_engine_io_3_client_is_driven_in_its_own_locale(model, port, mark, other):
    socketio = pytest.importorskip("socketio", reason="python-socketio 4 is not installed")
    client, replies = socketio.Client(reconnection=False), queue.Queue()
    for event in ("steer", "manual"):
        client.on(event, lambda data, event=event: replies.put((event, data)))

    def ask(data):
        client.emit("telemetry", data)
        return replies.get(timeout=PATIENCE_S)

    client.connect(f"http://127.0.0.1:{port}", transports=["websocket"])
    try:
        assert replies.get(timeout=PATIENCE_S) == ("steer", {"steering_angle": "0", "throttle": "0"})
        (_, slow), (_, fast) = ask(telemetry(f"0{mark}5000")), ask(telemetry(f"29{mark}5000"))
        assert ask({}) == ("manual", {})
    finally:
        client.disconnect()
    assert all(mark in text and other not in text for text in slow.values())
    steering, throttle, brake = (float(text.replace(",", ".")) for text in (*slow.values(), fast["throttle"]))
    assert steering == pytest.approx(-math.degrees(model.predict(decompress(JPEG))[0]) / 25, abs=1e-4)
    assert -1 <= brake < 0 < throttle <= 1


def test_the_simulators_own_dialect_is_answered_even_for_bad_frames(port):
    """It claims version 4, pings, and never joins a namespace."""
    with connect(f"ws://127.0.0.1:{port}/socket.io/?EIO=4&transport=websocket", proxy=None) as simulator:

        def ask(packet):
            simulator.send(packet)
            return simulator.recv(PATIENCE_S)

        opening, joined, coast = (simulator.recv(PATIENCE_S) for _ in range(3))
        assert "sid" in json.loads(opening.removeprefix("0")) and joined == "40"
        assert ask("2") == "3"
        for data in ({**telemetry("1"), "image": "AAAA"}, telemetry("NaN"), {"speed": "1"}, [1]):
            assert ask("42" + json.dumps(["telemetry", data])) == coast
        assert ask('42["telemetry",{"spe') == coast
        assert ask('42["telemetry",null]') == '42["manual",{}]'
        assert ask("42" + json.dumps(["telemetry", telemetry("1.0000")])) != coast


def test_a_port_in_use_is_named(model, port):
    with pytest.raises(LanewayError, match=f"cannot listen on 127.0.0.1:{port}"):
        open_server(model, "127.0.0.1", port, 2.0)
