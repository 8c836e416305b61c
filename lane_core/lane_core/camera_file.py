"""Camera files: a calibration as ROS, OpenCV or Kalibr writes it, plus a `mount` section."""

import math
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import yaml
from pydantic import ConfigDict, Field, model_validator

from lane_core.calibration_formats import Document, read_document
from lane_core.camera import A380_FIN_CAMERA, Camera, Intrinsics, Mount
from lane_core.errors import LanewayError
from lane_core.image_messages import camera_info_fields, intrinsics_from_matrices, windowed
from lane_core.settings import Settings

PRESETS = {"a380": A380_FIN_CAMERA}
MAX_FILE_BYTES = 100_000
MOUNT_KEYS = {"height", "pitch", "roll", "yaw", "pitch_deg", "roll_deg", "yaw_deg", "x", "y"}
TYPO_LIKENESS = 0.85
"""From 0 to 1, as difflib measures it."""


class _MountSection(Settings):
    height: float = Field(gt=0)
    pitch_deg: float = Field(0.0, ge=-90, le=90)
    roll_deg: float = 0.0
    yaw_deg: float = 0.0
    x: float = 0.0
    y: float = 0.0


class _Matrix(Settings):
    model_config = ConfigDict(extra="ignore")
    data: list[float]

    @model_validator(mode="before")
    @classmethod
    def _from_list(cls, value: Any) -> Any:
        """Some tools write the numbers alone, flat or in rows."""
        if not isinstance(value, list):
            return value
        rows = [row if isinstance(row, list) else [row] for row in value]
        return {"data": [number for row in rows for number in row]}


class _Window(Settings):
    model_config = ConfigDict(extra="ignore")
    x_offset: int = 0
    y_offset: int = 0
    width: int = 0
    height: int = 0


class _Calibration(Settings):
    model_config = ConfigDict(extra="ignore")
    image_width: int
    image_height: int
    camera_matrix: _Matrix
    distortion_model: str = "plumb_bob"
    distortion_coefficients: _Matrix
    projection_matrix: _Matrix | None = None
    roi: _Window = _Window()


def load_camera(source: Path | str, rectified: bool = False) -> tuple[Intrinsics | None, Mount | None]:
    """The lens and the mount of a camera file or a preset. A file may leave out either."""
    if preset := PRESETS.get(str(source).lower()):
        return preset.intrinsics, preset.mount
    path = Path(source).expanduser()
    try:
        with path.open("rb") as file:
            text = file.read(MAX_FILE_BYTES + 1)
        if path.name.lower().endswith(".tar.gz"):
            raise LanewayError("unpack it, and give the ost.yaml inside")
        if len(text) > MAX_FILE_BYTES:
            raise LanewayError(f"over {MAX_FILE_BYTES // 1000} kB, so not a camera file")
        return _parse(read_document(text), rectified)
    except OSError as error:
        cause = f"{error.strerror} (presets: {', '.join(PRESETS)})"
    except LanewayError as error:
        cause = str(error)
    raise LanewayError(f"camera file {path}: {cause}")


def camera_yaml(camera: Camera) -> str:
    """The text of a camera file. ROS's camera_info_manager reads it too."""
    info, mount = camera_info_fields(camera.intrinsics), camera.mount
    angles = {f"{name}_deg": math.degrees(getattr(mount, name)) for name in ("pitch", "roll", "yaw")}
    place = {"height": mount.height, **angles, "x": mount.x, "y": mount.y}
    document = {
        "image_width": int(info["width"]),
        "image_height": int(info["height"]),
        "camera_name": "camera",
        "camera_matrix": {"rows": 3, "cols": 3, "data": info["k"]},
        "distortion_model": info["distortion_model"],
        "distortion_coefficients": {"rows": 1, "cols": len(info["d"]), "data": info["d"]},
        "rectification_matrix": {"rows": 3, "cols": 3, "data": info["r"]},
        "projection_matrix": {"rows": 3, "cols": 4, "data": info["p"]},
        "mount": {name: round(float(value), 6) for name, value in place.items()},
    }
    return yaml.safe_dump(document, sort_keys=False, default_flow_style=None, width=200)


def _parse(document: Document, rectified: bool) -> tuple[Intrinsics | None, Mount | None]:
    if not {"camera_matrix", "mount"} & set(document):
        raise LanewayError("it has neither a camera_matrix nor a mount")
    _refuse_strays(document)
    lens = None
    if set(document) & set(_Calibration.model_fields):
        lens = _lens(_Calibration.checked(document), rectified)
    if "mount" not in document:
        return lens, None
    try:
        place = _MountSection.checked(document["mount"])
    except LanewayError as error:
        raise LanewayError(f"mount takes {', '.join(_MountSection.model_fields)}; {error}") from None
    pitch, roll, yaw = map(math.radians, (place.pitch_deg, place.roll_deg, place.yaw_deg))
    return lens, Mount(place.height, pitch, roll, yaw, place.x, place.y)


def _refuse_strays(document: Document) -> None:
    """Tools add keys of their own, which do no harm. But a value meant for us must not be passed over."""
    strays = [key for key in document if key in MOUNT_KEYS]
    if "width" in document and "height" in strays:  # That is the image's.
        strays.remove("height")
    for name, section in document.items():
        if isinstance(section, dict) and name not in ("mount", "roi"):
            is_lens = "data" in section or "intrinsics" in section
            misplaced = MOUNT_KEYS | {"mount"} if is_lens else {"mount"}
            strays += [f"{name}.{key}" for key in section if key in misplaced]
    if strays:
        raise LanewayError(
            f"stray keys {', '.join(map(repr, strays))}: `mount:` starts a line, and its values are indented"
        )
    if "distortion_model" not in document:
        for typo in get_close_matches("distortion_model", document, 1, TYPO_LIKENESS):
            raise LanewayError(f"stray key {typo!r}: did you mean distortion_model?")
    for name, section in document.items():
        holds_mount = isinstance(section, dict) and MOUNT_KEYS & set(section)
        if holds_mount and name != "mount" and get_close_matches("mount", [name], 1):
            raise LanewayError(f"stray key {name!r}: did you mean mount?")


def _lens(calibration: _Calibration, rectified: bool) -> Intrinsics:
    name, count = ("projection_matrix", 12) if rectified else ("camera_matrix", 9)
    matrix = getattr(calibration, name)
    if matrix is None or len(matrix.data) != count:
        raise LanewayError(f"{name} needs {count} numbers")
    distortion = () if rectified else calibration.distortion_coefficients.data
    size = calibration.image_width, calibration.image_height
    lens = intrinsics_from_matrices(size, matrix.data, distortion, calibration.distortion_model)
    return windowed(lens, calibration.roi)
