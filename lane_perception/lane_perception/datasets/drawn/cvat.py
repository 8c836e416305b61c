"""The format "CVAT for images 1.1": an XML file, alone or in the zip that CVAT exports."""

import json
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree
from xml.parsers import expat

from lane_core.errors import LanewayError
from lane_core.folders import files_in
from lane_perception.datasets.drawn.drawing import (
    DOUBTFUL,
    DRAFT,
    FRAMES_FOLDER,
    LANE,
    Drawing,
    check_other_shape,
    drawn_line,
    tool_points,
)
from lane_perception.datasets.sample import Sample, reading, relative_path

CVAT_SUFFIXES = (".xml", ".zip")
DRAFTS_FILE, LABELS_FILE, EXPORTED_FILE = "cvat_drafts.xml", "cvat_labels.json", "annotations.xml"
NO_LANES = "no lanes"
TASK_LABELS = [
    (LANE, "polyline", "#33ddff"),
    (DOUBTFUL, "polyline", "#fafa37"),
    (DRAFT, "tag", "#fa3253"),
    (NO_LANES, "tag", "#66ff66"),
]
MAX_XML_BYTES = 256 << 20
ROOT_WITHIN_BYTES = 1024
ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError)  # The last is for a password.


def cvat_files(folder: Path) -> list[Path]:
    """Whatever they are called, and also where a browser has unpacked the zip into a folder."""
    files = [*files_in(folder, CVAT_SUFFIXES), *sorted(folder.glob(f"[!._]*/{EXPORTED_FILE}"))]
    return [file for file in files if _may_be_cvat(file)]


def _may_be_cvat(file: Path) -> bool:
    """A file that is too damaged to tell counts, so that it is reported and not passed over."""
    if file.suffix.lower() == ".xml":
        with file.open("rb") as stream:
            return file.name == EXPORTED_FILE or b"<annotations" in stream.read(ROOT_WITHIN_BYTES)
    try:
        with zipfile.ZipFile(file) as archive:
            return bool(_exported(archive))
    except ZIP_FAULTS:
        return True


def _exported(archive: zipfile.ZipFile) -> list[str]:
    return [name for name in archive.namelist() if PurePosixPath(name).name == EXPORTED_FILE]


def read_cvat(file: Path, folder: Path) -> list[Drawing]:
    """The images are looked for beside the file and in `folder`."""
    with reading(file):
        root = _parse(_xml_bytes(file))
        if root.tag != "annotations" or root.find("track") is not None:
            raise ValueError('export it as "CVAT for images 1.1"')
    drawings = []
    for image in root.findall("image"):
        with reading(f"{file}, image {image.get('name')!r}"):
            drawings.append(_drawing(image, file, folder))
    return drawings


def _xml_bytes(file: Path) -> bytes:
    """Nothing is unpacked to disk."""
    if file.suffix.lower() == ".zip":
        try:
            with zipfile.ZipFile(file) as archive:
                if len(names := _exported(archive)) != 1:
                    raise ValueError(f'expected one {EXPORTED_FILE}: export it as "CVAT for images 1.1"')
                with archive.open(names[0]) as member:
                    data = member.read(MAX_XML_BYTES + 1)
        except ZIP_FAULTS as error:
            raise LanewayError(f"{file} cannot be unzipped: {error}") from None
    else:
        with file.open("rb") as stream:
            data = stream.read(MAX_XML_BYTES + 1)
    if len(data) > MAX_XML_BYTES:
        raise ValueError(f"over {MAX_XML_BYTES >> 20} MB, the limit for CVAT's XML")
    return data


def _parse(data: bytes) -> ElementTree.Element:
    """Elements and their attributes. Without a DOCTYPE there is no entity to expand or to fetch."""

    def refuse_doctype(*_: object) -> None:
        raise ValueError("it has a DOCTYPE, which CVAT never writes")

    builder, parser = ElementTree.TreeBuilder(), expat.ParserCreate()
    parser.StartDoctypeDeclHandler = refuse_doctype
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    try:
        parser.Parse(data.lstrip(), True)
    except (expat.ExpatError, LookupError) as error:
        raise ValueError(f"not valid XML: {error}") from None
    return builder.close()


def _drawing(image: ElementTree.Element, file: Path, folder: Path) -> Drawing:
    lines, tags = [], set()
    for shape in image:
        label = shape.attrib["label"]
        if shape.tag == "polyline":
            lines.append(drawn_line(label, [pair.split(",") for pair in shape.attrib["points"].split(";")]))
        elif shape.tag == "tag":
            tags.add(label.strip().lower())
        else:
            check_other_shape(label, shape.tag, "polyline")
    size = int(image.attrib["width"]), int(image.attrib["height"])
    path = _find_image(relative_path(image.attrib["name"]), image.get("subset", ""), [folder, file.parent])
    # CVAT lists every frame of a task, opened or not.
    says_empty = NO_LANES in tags
    return Drawing(file, path, size, lines, DRAFT in tags and not says_empty, bool(lines) or says_empty)


def _find_image(name: str, subset: str, homes: list[Path]) -> Path:
    """A task's names may have the folder that was uploaded, and a video's frames have no suffix."""
    folders = [home / part for home in homes for part in (FRAMES_FOLDER, "", "images", f"images/{subset}")]
    for each in (name, f"{name}.PNG", f"{name}.png", PurePosixPath(name).name):
        for folder in folders:
            if (folder / each).is_file():
                return folder / each
    return homes[0] / name


def write_cvat_drafts(drafts: Sequence[tuple[Sample, tuple[int, int]]], folder: Path) -> None:
    """Each with its image's size. CVAT takes annotations only for labels that the task already has."""
    root = ElementTree.Element("annotations")
    ElementTree.SubElement(root, "version").text = "1.1"
    for index, (draft, (width, height)) in enumerate(drafts):
        image = ElementTree.SubElement(
            root, "image", id=str(index), name=draft.image.name, width=str(width), height=str(height)
        )
        for lane in draft.lanes:
            points = ";".join(f"{x:.2f},{y:.2f}" for x, y in tool_points(lane))
            ElementTree.SubElement(
                image, "polyline", label=LANE, source="auto", occluded="0", points=points, z_order="0"
            )
        ElementTree.SubElement(image, "tag", label=DRAFT, source="auto")
    ElementTree.indent(root)
    ElementTree.ElementTree(root).write(folder / DRAFTS_FILE, "utf-8", xml_declaration=True)
    labels = [{"name": name, "type": kind, "color": rgb, "attributes": []} for name, kind, rgb in TASK_LABELS]
    (folder / LABELS_FILE).write_text(json.dumps(labels, indent=2) + "\n")
