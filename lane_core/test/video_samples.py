"""Video whose every frame shows its own number, in black and white bits."""

from fractions import Fraction

import av
import numpy as np

BITS = 2 ** np.arange(8)
ENCODERS = {"h264": "libx264", "h265": "libx265"}


def numbered(index):
    image = np.zeros((48, 64, 3), np.uint8)
    image[:24, np.repeat(index & BITS > 0, 8)] = 255
    image[24:] = np.roll(np.random.default_rng(0).integers(0, 256, (24, 64, 1), np.uint8), index, axis=1)
    return image


def number_of(image):
    return int(BITS[image[8, 4::8, 0] > 127].sum())


def packets(codec, count=24, b_frames=0, key_interval=100):
    """Each frame's number and bytes, in the order that they are sent."""
    encoder = av.CodecContext.create(ENCODERS[codec], "w")
    encoder.width, encoder.height, encoder.pix_fmt, encoder.time_base = 64, 48, "yuv420p", Fraction(1, 10)
    settings = (
        f"bframes={b_frames}:b-adapt=0:keyint={key_interval}:scenecut=0:open-gop=0:repeat-headers=1:qp=10"
    )
    encoder.options = (
        {"x264-params": settings} if codec == "h264" else {"x265-params": f"{settings}:log-level=0"}
    )
    encoded = []
    for index in range(count):
        frame = av.VideoFrame.from_ndarray(numbered(index), "bgr24")
        frame.pts = index
        encoded += encoder.encode(frame)
    return [(packet.pts, bytes(packet)) for packet in encoded + encoder.encode(None)]
