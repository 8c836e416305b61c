"""What calibration tools write, brought into the form of ROS's calibration YAML."""

import io
import json
import re
from typing import Any

import cv2
import yaml

from lane_core.errors import LanewayError

OPENCV_SIGNS = re.compile(r"%YAML:|opencv-matrix|<opencv_storage>")
MOST_OPENCV_BRACKETS = 2000
"""OpenCV's parsers recurse with no limit of their own."""
OPENCV_NAMES = {
    "camera_matrix": ("cameramatrix", "k", "mtx", "intrinsic_matrix"),
    "distortion_coefficients": ("distcoeffs", "dist_coeffs", "dist_coeff", "d", "dist"),
    "image_width": ("imagewidth", "width"),
    "image_height": ("imageheight", "height"),
}
OPENCV_SIZE_NAMES = ("cameraresolution", "image_size", "imagesize")
FISHEYE_COEFFICIENTS = 4
OST_NAMES = {
    "width": "image_width",
    "height": "image_height",
    "camera matrix": "camera_matrix",
    "distortion": "distortion_coefficients",
    "projection": "projection_matrix",
}
CAMERA_INFO_NAMES = {
    "width": "image_width",
    "height": "image_height",
    "k": "camera_matrix",
    "d": "distortion_coefficients",
    "p": "projection_matrix",
}
KALIBR_MODELS = {"radtan": "plumb_bob", "equi": "equidistant", "none": "plumb_bob"}

Document = dict[str, Any]


def read_document(data: bytes) -> Document:
    """The file's entries, with lower-case keys. Those that are not of the lens stay as they are."""
    text = io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data), errors="replace").read()
    if OPENCV_SIGNS.search(text):
        return _from_opencv(text)
    if re.search(r"^\s*\[image\]", text, re.MULTILINE | re.IGNORECASE):
        return _from_ost(text)
    document = _from_yaml(text)
    if cameras := [key for key in document if re.fullmatch(r"cam\d+", key)]:
        if len(cameras) > 1:
            raise LanewayError(f"it holds several cameras ({', '.join(cameras)}): keep only yours in a copy")
        return _from_kalibr(document[cameras[0]]) | document
    if "k" in document and "camera_matrix" not in document:
        return {CAMERA_INFO_NAMES.get(key, key): value for key, value in document.items()}
    return document


def _from_yaml(text: str) -> Document:
    """`ros2 topic echo` ends each message with `---`, and a mount may have been added after that."""
    merged: Document = {}
    try:
        for document in yaml.safe_load_all(text):
            for key, value in _lower_keys(document).items():
                if key != "header" and key in merged and merged[key] != value:
                    raise LanewayError(f"it holds several cameras, which differ in {key!r}: keep only yours")
                merged[key] = value
    except yaml.MarkedYAMLError as error:
        place = f" at line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise LanewayError(f"not valid YAML{place}: {error.problem}") from None
    except (yaml.YAMLError, ValueError, LookupError, AttributeError, RecursionError):
        raise LanewayError("not valid YAML") from None
    return merged


def _from_kalibr(camera: Any) -> Document:
    camera = _lower_keys(camera)
    if (projection := camera.get("camera_model", "pinhole")) != "pinhole":
        raise LanewayError(f"Kalibr's camera model {projection!r} is not supported: use pinhole")
    try:
        fx, fy, cx, cy = camera["intrinsics"]
        width, height = camera["resolution"]
        model, distortion = str(camera["distortion_model"]), camera["distortion_coeffs"]
    except (KeyError, TypeError, ValueError):
        raise LanewayError(
            "Kalibr's camera needs 4 intrinsics, a resolution, a distortion_model and distortion_coeffs"
        ) from None
    return {
        "image_width": width,
        "image_height": height,
        "camera_matrix": [fx, 0, cx, 0, fy, cy, 0, 0, 1],
        "distortion_model": KALIBR_MODELS.get(model, model),
        "distortion_coefficients": distortion,
    }


def _from_ost(text: str) -> Document:
    """The ost.txt of ROS's calibrator: each label on its own line, and then its rows of numbers."""
    sections: dict[str, list[str]] = {}
    numbers: list[str] = []
    for line in text.lower().splitlines():
        words = line.partition("#")[0].split()
        label = " ".join(words)
        if re.match(r"[-+.\d]", label):
            numbers += words
        elif ":" in label:
            raise LanewayError(f"ost.txt cannot hold {label!r}: put the mount in ost.yaml, or give numbers")
        elif label in sections:
            raise LanewayError("it holds several cameras: keep only yours in a copy")
        elif label:
            numbers = sections[label] = []
    document: Document = {name: sections[label] for label, name in OST_NAMES.items() if label in sections}
    for name in ("image_width", "image_height"):
        document[name] = " ".join(document.get(name, []))
    if len(document.get("distortion_coefficients", [])) == FISHEYE_COEFFICIENTS:
        document["distortion_model"] = "equidistant"  # For any other lens the calibrator writes 5 or more.
    return document


def _from_opencv(text: str) -> Document:
    if sum(map(text.count, "[{<")) > MOST_OPENCV_BRACKETS:
        raise LanewayError("it holds too much to be a camera file")
    try:
        storage = cv2.FileStorage(text.lstrip(), cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
        document = _lower_keys(_plain(storage.root()))
    except (cv2.error, SystemError, RecursionError):
        raise LanewayError("it looks like OpenCV's, but cv2.FileStorage cannot read it") from None
    for name, others in OPENCV_NAMES.items():
        for other in others:
            if other in document and name not in document:
                document[name] = document.pop(other)
    for name in OPENCV_SIZE_NAMES:
        size = document.get(name)
        size = size.get("data") if isinstance(size, dict) else size
        if isinstance(size, list):
            document = dict(zip(("image_width", "image_height"), size, strict=False)) | document
    if "fisheye_model" in document:
        document.setdefault("distortion_model", "equidistant" if document["fisheye_model"] else "plumb_bob")
    distortion = document.get("distortion_coefficients")
    coefficients = distortion.get("data") if isinstance(distortion, dict) else distortion
    may_be_fisheye = isinstance(coefficients, list) and len(coefficients) == FISHEYE_COEFFICIENTS
    if may_be_fisheye and "distortion_model" not in document:
        raise LanewayError(
            "4 distortion coefficients fit two models: add `distortion_model: equidistant` if they are "
            "from cv2.fisheye, or else `distortion_model: plumb_bob`"
        )
    return document


def _plain(node: cv2.FileNode) -> Any:
    if node.isMap():
        keys = node.keys()
        return {key: _plain(node.getNode(key)) for key in keys}
    if node.isSeq():
        return [_plain(node.at(index)) for index in range(node.size())]
    if node.isString():
        return node.string()
    return None if node.isNone() else node.real()


def _lower_keys(document: Any) -> Document:
    return {str(key).lower(): value for key, value in document.items()} if isinstance(document, dict) else {}
