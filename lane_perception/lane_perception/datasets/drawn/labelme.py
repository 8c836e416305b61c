"""LabelMe's files: one JSON document beside each image."""

import json
from pathlib import Path

from lane_core.folders import files_in
from lane_core.images import IMAGE_SUFFIXES
from lane_perception.datasets.drawn.drawing import (
    DRAFT,
    FRAMES_FOLDER,
    LANE,
    Drawing,
    check_other_shape,
    drawn_line,
    tool_points,
)
from lane_perception.datasets.sample import Sample, read_text, reading

VERSION = "5.5.0"
LINE_SHAPES = ("linestrip", "line")


def labelme_files(folder: Path) -> list[Path]:
    """The JSON files that are named like an image beside them."""
    found = []
    for place in filter(Path.is_dir, (folder, folder / FRAMES_FOLDER, folder / "images")):
        if documents := files_in(place, (".json",)):
            images = {image.stem for image in files_in(place, IMAGE_SUFFIXES)}
            found += [document for document in documents if document.stem in images]
    return found


def read_labelme(file: Path) -> Drawing:
    with reading(file):
        document, lines = json.loads(read_text(file)), []
        for shape in document["shapes"]:
            label, kind = str(shape["label"]), shape.get("shape_type") or "polygon"
            if kind in LINE_SHAPES:
                lines.append(drawn_line(label, shape["points"]))
            else:
                check_other_shape(label, kind, "LineStrip")
        width, height = document.get("imageWidth"), document.get("imageHeight")
        size = (int(width), int(height)) if width and height else None
        marked_draft = bool((document.get("flags") or {}).get(DRAFT))
        return Drawing(file, _image_of(file, document["imagePath"]), size, lines, marked_draft)


def _image_of(file: Path, written: str) -> Path:
    """LabelMe pairs them by name. The path inside is stale once a pair was renamed or moved."""
    named = file.parent / written.replace("\\", "/")
    beside = (file.with_suffix(suffix) for suffix in (named.suffix, *IMAGE_SUFFIXES))
    return next(filter(Path.is_file, beside), named)


def write_labelme_draft(draft: Sample, size: tuple[int, int]) -> None:
    """The flag shows as a check box."""
    shapes: list[dict[str, object]] = [
        {"label": LANE, "points": tool_points(lane), "group_id": None, "shape_type": "linestrip", "flags": {}}
        for lane in draft.lanes
    ]
    document = {
        "version": VERSION,
        "flags": {DRAFT: True},
        "shapes": shapes,
        "imagePath": draft.image.name,
        "imageData": None,
        "imageHeight": size[1],
        "imageWidth": size[0],
    }
    draft.image.with_suffix(".json").write_text(json.dumps(document, indent=2), encoding="utf-8")
