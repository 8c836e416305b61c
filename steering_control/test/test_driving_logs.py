import math
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lane_core.errors import LanewayError
from lane_core.images import compress
from steering_control.logs.reader import read_log, udacity_line
from steering_control.logs.table import rejoin_controls

STAMPS = ["2024_01_02_10_00_00_000", "2024_01_02_10_00_00_070"]
CENTRES = [f"center_{stamp}.jpg" for stamp in STAMPS]
ROWS = [
    [CENTRES[0], f"left_{STAMPS[0]}.jpg", f"right_{STAMPS[0]}.jpg", "0.4", "1", "0", "25.5"],
    [CENTRES[1], f"left_{STAMPS[1]}.jpg", f"right_{STAMPS[1]}.jpg", "-0.25", "0.35", "0", "10"],
]
HEADER = ["center", "left", "right", "steering", "throttle", "brake", "speed"]
NANOSECONDS = ["1479425441182877835", "1479425441232704425"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("drive")
    names = [f"IMG/{name}" for row in ROWS for name in row[:3]]
    for name in [*names, "0.jpg", "1.jpg", *(f"center/{time}.jpg" for time in NANOSECONDS)]:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(compress(np.zeros((16, 32, 3), np.uint8)))
    return folder


def read(folder, text, name="driving_log.csv", encoding="utf-8"):
    (folder / name).write_bytes(text.encode(encoding))
    return read_log(folder / name)


def table(rows=ROWS, separator=",", prefix="", mark="."):
    def written(cell):
        return prefix + cell if cell.endswith(".jpg") else cell.replace(".", mark)

    return "".join(separator.join(map(written, row)) + "\n" for row in rows)


@pytest.mark.parametrize(
    "text",
    [
        table(),
        table(prefix="C:\\Users\\Doe, Jane\\IMG\\").replace("\n", "\r\n"),
        table(separator=", ", prefix="/home/zoë/IMG/", mark=","),
        table(mark=","),
        "\ufeff" + table([[name.title() for name in HEADER], *ROWS], ";", mark=","),
        table(separator="\t"),
        table([[f'"{cell}"' for cell in row] for row in ROWS]),
        "Steering, second lap\n\n" + table([HEADER, ROWS[0], [""] * 7, HEADER, ROWS[1]]),
        table([row[::-1] for row in [HEADER, *ROWS]]),
        table([["", *HEADER], *([str(i), *row] for i, row in enumerate(ROWS))]),
        table([[*row, "", "note"] for row in ROWS]),
        table().upper(),
        "Steering log,,,\n" + table(),
        table(
            [["img_centre", "img_left", "img_right", "Steering Angle", "throttle", "reverse", "speed"], *ROWS]
        ),
    ],
)
def test_every_way_of_saving_gives_left_positive_radians_and_metres_a_second(folder, text):
    log = read(folder, text)
    assert [path.name for path in log.centre] == CENTRES
    assert log.angles == pytest.approx(np.radians([-10, 6.25]))
    assert log.speeds == pytest.approx([11.39952, 4.4704])
    assert np.diff(log.stamps) == pytest.approx(0.07, abs=1e-4)
    assert log.missing_sides == 0


def test_the_last_speed_settles_what_decimal_commas_leave_open(folder):
    rows = [ROWS[0], [*ROWS[1][:3], "0", "0", "0", "25.125"]]
    assert read(folder, table(rows, mark=",")).speeds[1] == pytest.approx(25.125 * 0.44704)


def test_folder_names_in_another_code_page_do_not_matter(folder):
    assert len(read(folder, table(prefix="D:\\Masaüstü\\"), encoding="cp1254").centre) == 2


def test_real_forms_read_the_same_as_their_original(shared_data, tmp_path):
    original = read_log(shared_data / "steering" / "jungle")
    (tmp_path / "IMG").symlink_to(shared_data / "steering" / "jungle" / "IMG")
    forms = list((shared_data / "steering" / "log-forms").iterdir())
    assert forms
    for form in forms:
        log = read_log(shutil.copy(form, tmp_path / form.name))
        assert [path.name for path in log.centre] == [path.name for path in original.centre[:12]], form.name
        for column in ("angles", "speeds", "stamps"):
            assert getattr(log, column) == pytest.approx(getattr(original, column)[:12], abs=1e-6), form.name


def test_missing_side_images_are_counted(folder):
    log = read(folder, table().replace("left_", "gone_"))
    assert log.missing_sides == 2
    assert all(left is None and right.exists() for left, right in log.sides)


@pytest.mark.parametrize(
    "text",
    [
        "0.jpg 14.8\n1.jpg -29.6\n",
        "0.jpg 14,8\n1.jpg -29,6\n",
        "0.jpg\t14.8\n1.jpg\t-29.6\n",
        "0.jpg 14.8,2018-07-01 17:09:44:912\n1.jpg -29.6,2018-07-01 17:09:44:945\n",
    ],
)
def test_data_txt_holds_the_steering_wheel_in_degrees_to_the_right(folder, text):
    log = read(folder, text, "data.txt")
    assert np.degrees(log.angles) == pytest.approx([-1, 2])
    assert np.diff(log.stamps) == pytest.approx(0.033, abs=1e-3)
    assert np.isnan(log.speeds).all()


def test_challenge_lists_hold_the_steering_wheel_in_radians_to_the_left(folder):
    first, second = NANOSECONDS
    final = read(folder, f"frame_id,steering_angle,public\n{first},1.48,0\n{second},-0.74,1\n", "list.csv")
    interpolated = read(
        folder,
        "timestamp,frame_id,filename,angle,speed\n"
        f"{first},center_camera,center/{first}.jpg,1.48,20\n"
        f"{first},left_camera,left/{first}.jpg,1.48,20\n"
        f"{second},center_camera,center/{second}.jpg,-0.74,21\n",
        "interpolated.csv",
    )
    for log in (final, interpolated):
        assert log.angles == pytest.approx([0.1, -0.05])
        assert log.stamps[0] == pytest.approx(1479425441.183, abs=1e-3)
    assert interpolated.speeds.tolist() == [20, 21]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0.jpg,0.1\n", "line 1 is cut short or lacks one of"),
        ("filename,angle\n0.jpg,0.1\n", "line 2: .* whole nanoseconds"),
        ("", "no row names an image"),
        (table().replace("-0.25", "nan"), "line 2: the steering is 'nan'"),
        (table().replace("0.4", "10"), "line 1: the steering is 10"),
        (table()[:-8], "line 2 is cut short"),
        (table().replace("center_", "other_"), "none of its images"),
        (table([[*ROWS[0][:3], "0", "0", "0", "25", "5"]]), "line 1: .* can be read in several ways"),
        ("frame_id,steering_angle\n1.47943E+18,0.1\n", "line 2: .* whole nanoseconds"),
        (f"frame_id,steering_angle\n{NANOSECONDS[0]},0,1\n", "line 2 has 3 columns"),
        (table().encode("utf-16").decode("latin-1"), "UTF-8"),
    ],
)
def test_a_log_that_cannot_be_trusted_is_refused_by_cause(folder, text, cause):
    with pytest.raises(LanewayError, match=cause):
        read(folder, text)


@given(st.floats(-0.43, 0.43), st.floats(0, 50))
def test_a_written_row_reads_back(folder, angle, speed):
    log = read(folder, udacity_line(ROWS[0][:3], angle, speed))
    assert (log.angles[0], log.speeds[0]) == pytest.approx((angle, speed), abs=1e-4)


@given(st.floats(-1, 1), st.floats(-1, 1), st.floats(0, 31))
def test_decimal_commas_are_read_rightly_or_refused(steering, pedal, speed):
    texts = [f"{value:.7G}" for value in (steering, max(0, pedal), max(0, -pedal), speed)]
    try:
        controls = rejoin_controls(",".join(texts).replace(".", ",").split(","), 1)
    except LanewayError as error:
        assert "several ways" in str(error)
    else:
        assert (controls[0], controls[3]) == (texts[0], texts[3])


@given(st.integers(0, len(table())), st.integers(0, 9), st.text(',;"\n\r\0 -.e19/\\é', max_size=6))
def test_a_damaged_log_gives_sane_rows_or_one_line(folder, place, cut, insert):
    try:
        log = read(folder, table()[:place] + insert + table()[place + cut :])
    except LanewayError as error:
        assert "\n" not in str(error)
    else:
        assert np.all(np.abs(log.angles) <= math.radians(25))
