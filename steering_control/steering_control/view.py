"""The part of a frame that the network sees."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import cv2
import numpy as np

from lane_core.arrays import Array, Image, Points
from lane_core.camera import Camera

INPUT_SIZE = WIDTH, HEIGHT = 200, 66
FAR_AWAY_M = 1e4
SAMPLES_PER_PIXEL = 2


@dataclass(frozen=True)
class View:
    """A band of rows, as fractions of the frame's height, and the camera that it was learnt from."""

    top: float
    bottom: float
    camera: Camera | None = None

    def cut(self, image: Image, camera: Camera | None = None) -> Image:
        """The network's input. Another camera's frame is redrawn as ours would have seen the same ground."""
        height, width = image.shape[:2]
        if camera is not None and self.camera is not None and (maps := _maps(self, camera)) is not None:
            fine = cv2.remap(image, *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        elif (width, height) == INPUT_SIZE:
            return image
        else:
            band = image[self._rows(height)]
            if width < SAMPLES_PER_PIXEL * WIDTH:
                return cv2.resize(band, INPUT_SIZE)
            # A fixed number of samples a pixel, so that 4K costs no more than 480p.
            fine = cv2.resize(band, (SAMPLES_PER_PIXEL * WIDTH, SAMPLES_PER_PIXEL * HEIGHT))
        return cv2.resize(fine, INPUT_SIZE, interpolation=cv2.INTER_AREA)

    def paste(self, values: Array, size: tuple[int, int], camera: Camera | None = None) -> Array:
        """The inverse of `cut`: a map of the input laid over a frame of `size`, with zeros around it."""
        width, height = size
        if camera is not None and self.camera is not None and _maps(self, camera) is not None:
            coarse = same_ground(camera.resized(WIDTH, WIDTH), self.input_camera).astype(np.float32)
            return cv2.resize(cv2.remap(values, coarse[..., 0], coarse[..., 1], cv2.INTER_LINEAR), size)
        frame, rows = np.zeros((height, width), values.dtype), self._rows(height)
        frame[rows] = cv2.resize(values, (width, rows.stop - rows.start))
        return frame

    @cached_property
    def input_camera(self) -> Camera:
        """The camera whose whole image is the network's input."""
        assert self.camera is not None
        lens = self.camera.intrinsics
        rows = self._rows(lens.height)
        band = replace(lens, height=rows.stop - rows.start, cy=lens.cy - rows.start)
        return Camera(band.resized(*INPUT_SIZE), self.camera.mount)

    def _rows(self, height: int) -> slice:
        top = min(round(self.top * height), height - 1)
        return slice(top, max(round(self.bottom * height), top + 1))


@lru_cache(maxsize=4)
def _maps(view: View, camera: Camera) -> tuple[Array, Array] | None:
    """Where each sample of the input lies in this camera's frame; None if plain cutting gives the same."""
    assert view.camera is not None
    if any(_alike(camera, own) for own in (view.input_camera, view.camera.resized(*camera.size))):
        return None
    fine = view.input_camera.resized(SAMPLES_PER_PIXEL * WIDTH, SAMPLES_PER_PIXEL * HEIGHT)
    pixels = same_ground(fine, camera).astype(np.float32)
    return cv2.convertMaps(pixels[..., 0], pixels[..., 1], cv2.CV_16SC2)


def _alike(one: Camera, other: Camera) -> bool:
    """Whether they put the ground within a fifth of a pixel of each other; files and messages round."""
    ground = np.array([(6.0, 2.0), (6.0, -2.0), (60.0, 0.0)])
    return one.size == other.size and np.allclose(one.to_image(ground), other.to_image(ground), 0, 0.2)


def same_ground(source: Camera, target: Camera) -> Points:
    """For each pixel of `source`, the pixel of `target` that shows the same ground, or the same sky."""
    width, height = source.size
    rays = source.rays(np.dstack(np.meshgrid(np.arange(width), np.arange(height))))
    reach = source.mount.height / np.maximum(-rays[:, 2:], source.mount.height / FAR_AWAY_M)
    pixels = target.to_image(source.mount.position + rays * reach)
    return np.clip(np.nan_to_num(pixels, nan=-2), -2, np.add(target.size, 1)).reshape(height, width, 2)
