"""Camera files: the YAML that ROS's camera_calibration writes, plus a `mount` section."""

import math
from pathlib import Path

import yaml
from pydantic import ConfigDict, Field

from lane_core.camera import A380_FIN_CAMERA, Camera, Intrinsics, Mount
from lane_core.errors import LanewayError
from lane_core.image_messages import camera_info_fields, intrinsics_from_matrices
from lane_core.settings import Settings

PRESETS = {"a380": A380_FIN_CAMERA}
MAX_FILE_BYTES = 100_000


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


class _Calibration(Settings):
    model_config = ConfigDict(extra="ignore")
    image_width: int
    image_height: int
    camera_matrix: _Matrix
    distortion_model: str = "plumb_bob"
    distortion_coefficients: _Matrix
    projection_matrix: _Matrix | None = None


def load_camera(source: Path | str, rectified: bool = False) -> tuple[Intrinsics | None, Mount | None]:
    """The lens and the mount of a camera file or a preset. A file may leave out either."""
    if preset := PRESETS.get(str(source).lower()):
        return preset.intrinsics, preset.mount
    path = Path(source).expanduser()
    try:
        with path.open("rb") as file:
            text = file.read(MAX_FILE_BYTES + 1)
        if len(text) > MAX_FILE_BYTES:
            raise LanewayError(f"over {MAX_FILE_BYTES // 1000} kB, so not a camera file")
        return _parse(yaml.safe_load(text), rectified)
    except OSError as error:
        cause = f"{error.strerror} (presets: {', '.join(PRESETS)})"
    except yaml.MarkedYAMLError as error:
        place = f" at line {error.problem_mark.line + 1}" if error.problem_mark else ""
        cause = f"not valid YAML{place}: {error.problem}"
    except (yaml.YAMLError, ValueError, LookupError, AttributeError, RecursionError):
        cause = "not valid YAML"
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


def _parse(document: object, rectified: bool) -> tuple[Intrinsics | None, Mount | None]:
    document = {str(key).lower(): v for key, v in document.items()} if isinstance(document, dict) else {}
    if not {"camera_matrix", "mount"} & set(document):
        raise LanewayError("it has neither a camera_matrix nor a mount")
    lens = (
        _lens(_Calibration.checked(document), rectified)
        if set(document) & set(_Calibration.model_fields)
        else None
    )
    if "mount" not in document:
        return lens, None
    try:
        place = _MountSection.checked(document["mount"])
    except LanewayError as error:
        raise LanewayError(f"mount takes {', '.join(_MountSection.model_fields)}; {error}") from None
    pitch, roll, yaw = map(math.radians, (place.pitch_deg, place.roll_deg, place.yaw_deg))
    return lens, Mount(place.height, pitch, roll, yaw, place.x, place.y)


def _lens(calibration: _Calibration, rectified: bool) -> Intrinsics:
    name, count = ("projection_matrix", 12) if rectified else ("camera_matrix", 9)
    matrix = getattr(calibration, name)
    if matrix is None or len(matrix.data) != count:
        raise LanewayError(f"{name} needs {count} numbers")
    distortion = () if rectified else calibration.distortion_coefficients.data
    size = calibration.image_width, calibration.image_height
    return intrinsics_from_matrices(size, matrix.data, distortion, calibration.distortion_model)
