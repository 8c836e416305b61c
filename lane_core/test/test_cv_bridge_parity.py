"""Laneway decodes images itself, because cv_bridge does not import under NumPy 2. The results must agree."""

import numpy as np
import pytest

from lane_core.image_messages import LAYOUTS, decode_image

cv_bridge = pytest.importorskip("cv_bridge", reason="cv_bridge is not installed", exc_type=ImportError)
messages = pytest.importorskip("sensor_msgs.msg")

ENCODINGS = [
    *(f"{order}{bits}" for order in ("bgr", "rgb", "bgra", "rgba", "mono") for bits in (8, 16)),
    *(f"bayer_{pattern}8" for pattern in ("rggb", "bggr", "gbrg", "grbg")),
    "yuv422",
]


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_raw_images_decode_as_cv_bridge_decodes_them(encoding):
    layout = LAYOUTS[encoding]
    step = 32 * layout.channels * layout.sample_bytes
    data = np.random.default_rng(0).bytes(24 * step)
    message = messages.Image(width=32, height=24, step=step, encoding=encoding, data=data)
    expected = cv_bridge.CvBridge().imgmsg_to_cv2(message, "bgr8")
    # With 16 bits, the two round at different steps of the conversion.
    np.testing.assert_allclose(decode_image(message), expected, atol=layout.sample_bytes - 1)


@pytest.mark.parametrize("container", ["jpg", "png"])
def test_compressed_images_decode_as_cv_bridge_decodes_them(container):
    bridge = cv_bridge.CvBridge()
    image = np.random.default_rng(0).integers(0, 256, (24, 32, 3), np.uint8)
    message = bridge.cv2_to_compressed_imgmsg(image, container)
    np.testing.assert_array_equal(decode_image(message), bridge.compressed_imgmsg_to_cv2(message, "bgr8"))
