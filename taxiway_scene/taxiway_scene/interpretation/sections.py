"""Cuts across lines, for counting their stripes and seeing what lies beside them."""

import cv2
import numpy as np

from lane_core.arrays import Array
from taxiway_scene.maps.channels import Channels
from taxiway_scene.tracing.traces import Trace

SECTIONS = 14
"""Evenly spread along each line."""
RESOLVING_SCALE = 10.0
"""Pixels to a metre at which neighbouring stripes can be told apart."""


class Sections:
    def __init__(self, lines: list[Trace]) -> None:
        places, to_strip = (np.arange(SECTIONS) + 0.5) / SECTIONS, lines[0].view.to_strip
        chosen = [(line, (places * len(line)).astype(int)) for line in lines]
        ground = np.concatenate([line.ground[at] for line, at in chosen])
        normals = np.concatenate([line.tangents[at] for line, at in chosen])[:, ::-1] * (-1, 1)
        self.scales = np.array([line.scales[at] for line, at in chosen])
        self._centres = (ground @ to_strip[:, :2].T + to_strip[:, 2]).T[..., None].astype(np.float32)
        self._normals = (normals @ to_strip[:, :2].T).T[..., None].astype(np.float32)

    def sample(self, image: Array, offsets: Array, stretch: Array | float = 1.0) -> Array:
        """Lines × sections × offsets, which are metres to the left, times each section's `stretch`."""
        u, v, w = self._centres + self._normals * np.outer(stretch, offsets).astype(np.float32)
        w = np.maximum(w, 1e-3)
        values = cv2.remap(image, u / w, v / w, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return values.reshape(-1, SECTIONS, *values.shape[1:])

    def paint(self, channels: Channels, offsets: Array, stretch: Array | float = 1.0) -> Array:
        """Yellowness above the pavement's in the unsmoothed image; in monochrome, brightness."""
        colors = self.sample(channels.image, offsets, stretch).astype(np.float32)
        yellow = colors[..., 2] + colors[..., 1] - 2 * colors[..., 0]
        if channels.is_monochrome:
            return np.maximum(colors[..., 1] - np.median(colors[..., 1], axis=2, keepdims=True), 0)
        return yellow - np.sort(yellow, axis=2)[..., len(offsets) // 4, None]
