"""Turns what came back from a labelling tool into samples. A draft that nobody checked is never one."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from lane_core.arrays import Points
from lane_core.errors import LanewayError
from lane_perception.datasets.drawn.cvat import CVAT_SUFFIXES, NO_LANES, cvat_files, read_cvat
from lane_perception.datasets.drawn.drawing import DOUBTFUL, DRAFT, LANE, Drawing
from lane_perception.datasets.drawn.labelme import labelme_files, read_labelme
from lane_perception.datasets.native import LABELS, read_native
from lane_perception.datasets.sample import Sample

DRAFTS = "drafts.jsonl"
"""The lanes as the model drafted them, which tell whether a frame was edited since."""
ROUNDING_PX = 0.11
HOW_TO_ACCEPT = f"correct their lines, or remove their {DRAFT!r} mark where they are right, and save"

logger = logging.getLogger(__name__)


def read_corrections(path: Path, other_labels: Sequence[Path] = ()) -> list[Sample]:
    """From a folder, or from one CVAT file. Empty if there are no such labels, or `other_labels` hold.

    Those are the folder's labels of another layout, which are often a conversion of these.
    """
    if not path.is_dir():
        is_cvat = path.suffix.lower() in CVAT_SUFFIXES
        return _corrected(read_cvat(path, path.parent), path.parent) if is_cvat else []
    if other_labels and not (path / DRAFTS).exists():
        if (path / LABELS) in other_labels and (drawn := [*labelme_files(path), *cvat_files(path)]):
            logger.warning("%s is read, and not %s: move it away to read that", other_labels[0], drawn[0])
        return []
    drawings = [read_labelme(file) for file in labelme_files(path)]
    drawings += [drawing for file in cvat_files(path) for drawing in read_cvat(file, path)]
    return _corrected(drawings, path) if drawings else []


def _corrected(drawings: list[Drawing], folder: Path) -> list[Sample]:
    drafted = read_native(folder / DRAFTS) if (folder / DRAFTS).exists() else []
    drafted_lanes = {draft.image.name: draft.lanes for draft in drafted}
    checked: dict[Path, Drawing] = {}
    drafts, blank = set(), set()
    for drawing in drawings:
        if _is_draft(drawing, drafted_lanes.get(drawing.image.name)):
            drafts.add(drawing.image)
        elif not drawing.seen:
            blank.add(drawing.image)
        else:
            drawing.check_image()
            other = checked.setdefault(drawing.image, drawing)
            if not _same_labels(_sample(other), _sample(drawing)):
                raise LanewayError(
                    f"{other.file} and {drawing.file} label {drawing.image.name} differently: "
                    "move the older one away"
                )
    _report(folder, list(checked.values()), drafts - blank - checked.keys(), blank - checked.keys())
    return [_sample(checked[image]) for image in sorted(checked)]


def _is_draft(drawing: Drawing, drafted: list[Points] | None) -> bool:
    """Where there is no draft to compare with, the mark alone decides."""
    if not drawing.marked_draft:
        return False
    return drafted is None or _same_labels(_sample(drawing), Sample(drawing.image, drafted))


def _sample(drawing: Drawing) -> Sample:
    lines = [line for line in drawing.lines if len(line.points) >= 2]
    lanes = [line.points for line in lines if line.label != DOUBTFUL]
    return Sample(drawing.image, lanes, doubtful=[line.points for line in lines if line.label == DOUBTFUL])


def _same_labels(one: Sample, other: Sample) -> bool:
    return _same_lines(one.lanes, other.lanes) and _same_lines(one.doubtful, other.doubtful)


def _same_lines(lines: list[Points], others: list[Points]) -> bool:
    """In any order."""
    return len(lines) == len(others) and all(
        any(line.shape == other.shape and np.allclose(line, other, 0, ROUNDING_PX) for other in others)
        for line in lines
    )


def _report(folder: Path, checked: list[Drawing], drafts: set[Path], blank: set[Path]) -> None:
    total = len(checked) + len(drafts) + len(blank)
    labels = {line.label for drawing in checked for line in drawing.lines}
    if drafts and not checked:
        raise LanewayError(
            f"{folder}: no frame has been checked, and {len(drafts)} are still the model's drafts: "
            f"{HOW_TO_ACCEPT}. An export from CVAT goes in this folder"
        )
    if not labels:
        raise LanewayError(f"{folder}: no checked frame has a polyline, LineStrip or line")
    if drafts:
        message = "%s: %d of %d frames are still drafts and are left out, such as %s: %s"
        logger.warning(message, folder, len(drafts), total, min(drafts).name, HOW_TO_ACCEPT)
    if blank:
        message = "%s: %d of %d frames have no line and are left out, such as %s: tag them %r if that is so"
        logger.warning(message, folder, len(blank), total, min(blank).name, NO_LANES)
    if LANE in labels and (others := labels - {LANE, DOUBTFUL}):
        logger.warning("%s: lines labelled %s count as lane boundaries too", folder, sorted(others))
