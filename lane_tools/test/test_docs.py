"""The manual's links lead somewhere, its commands parse, and those that need only a camera's files run."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from in_process import laneway

from lane_core.images import compress
from lane_core.sources import open_source

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
INPUTS = ("drive.mp4", "cockpit.mp4", "frames/", "fin_frames/")


def blocks(page, language):
    return re.findall(rf"```(?:{language})\n(.*?)```", page.read_text(), re.DOTALL)


def commands():
    script = "".join(block for page in PAGES for block in blocks(page, "sh|bash")).replace("\\\n", " ")
    lines = re.findall(r"(?:^|&&) *(?:\.venv/bin/)?laneway ([^&\n]+)", script, re.MULTILINE)
    return sorted({tuple(shlex.split(line, comments=True)) for line in lines})


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    for world, video, stills, photo in [
        ("road", "drive.mp4", "frames", "road.jpg"),
        ("taxiway", "cockpit.mp4", "fin_frames", "taxiway.jpg"),
    ]:
        short = ["--seconds", 0.3, "--fps", 10, "--size", "640x480", "--format", "video"]
        laneway("sim", "record", world, "--out", folder / stills, *short)
        (folder / stills / "drive.mp4").rename(folder / video)
        image = compress(next(iter(open_source(folder / video))).image)
        for name in (photo, f"{stills}/0.jpg", "frame.jpg"):
            (folder / name).write_bytes(image)
    return folder


@pytest.fixture
def workplace(recordings, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(recordings, tmp_path / "work"))


@pytest.mark.parametrize("arguments", commands(), ids=" ".join)
def test_a_documented_command_works(arguments, workplace):
    if arguments[1:2] and arguments[1] in INPUTS:
        laneway(*arguments)
        assert next(Path(arguments[arguments.index("--out") + 1]).glob("*.jsonl")).read_text()
    else:  # An unknown command or option is refused before --help is looked at.
        assert "Usage" in laneway(*arguments, "--help")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name
)
def test_documented_python_runs(page, workplace):
    for block in blocks(page, "python"):
        names = {}
        exec(block, names)
        assert {"frame", "result", "scene", "angle"} & names.keys()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
