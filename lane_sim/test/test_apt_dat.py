import cv2
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from lane_core.errors import LanewayError
from lane_core.polylines import arc_lengths
from lane_sim.airfields.apt_dat import read_apt_dat

# At the equator a thousandth of a degree is 110.6 m north and 111.3 m east.
AIRPORT = """I
1100 Version

1 10 0 0 TEST Flughafen Süd
110 2 0.25 0 Apron with a hole
111 0.000 10.000
111 0.000 10.002 53 102
111 0.002 10.002
113 0.002 10.000
111 0.0005 10.0005
111 0.0005 10.0015
111 0.0015 10.0015
113 0.0015 10.0005
120 Centre line
111 0.000 10.000 1 101
112 0.001 10.000 0.0015 10.000 51
115 0.002 10.001
100 45.0 1 0 0.25 0 0 0 09 -0.002 10.000 0 0 1 0 0 0 27 -0.002 10.010 0 0 1 0 0 0
"""
END = "99\n"


def read(folder, text, airport=None, encoding="utf-8"):
    (folder / "apt.dat").write_bytes(text.encode(encoding))
    return read_apt_dat(folder / "apt.dat", airport)


def test_pavement_paint_and_lights_come_out_in_metres(tmp_path):
    airfield = read(tmp_path, AIRPORT + END)
    apron, strip = airfield.pavements
    area = sum(cv2.contourArea(quad.astype(np.float32)) for quad in apron.quads)
    assert apron.concrete and not strip.concrete and area == pytest.approx(3 * 110.6 * 111.3, rel=0.002)
    edge, straight, curve, *runway = airfield.markings
    assert (edge.kind, edge.bordered, straight.kind, straight.bordered) == ("edge", True, "centre", False)
    assert straight.points[[0, -1]] == pytest.approx(np.array([[0, 0], [0, 110.6]]), abs=0.1)
    assert curve.bordered and curve.points[-1] == pytest.approx((111.3, 221.1), abs=0.1)
    assert curve.points[3, 0] < 0.5, "it leaves the node along its control point"
    assert runway[0].kind == "runway" and arc_lengths(runway[0].points)[-1] == pytest.approx(1113, abs=1)
    assert len(airfield.beacons) == 7 and airfield.beacons[:, 0] == pytest.approx(222.6, abs=0.1)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (AIRPORT.replace("\n", "\r\n"), "utf-8-sig"),
        (AIRPORT.replace("\n", "\r"), "latin-1"),
        (AIRPORT.replace(" ", "\t ").replace("\n", " \n\n# note\n"), "utf-8"),
    ],
)
def test_other_ways_of_saving_read_the_same(tmp_path, text, encoding):
    expected, found = read(tmp_path, AIRPORT + END), read(tmp_path, text + END, encoding=encoding)
    assert np.array_equal(found.routes[-1].points, expected.routes[-1].points)


def test_one_of_several_airports_must_be_named(tmp_path):
    both = AIRPORT + AIRPORT[AIRPORT.index("1 10") :].replace("TEST", "NEXT").replace(" 102", "") + END
    assert len(read(tmp_path, both, "test").beacons) and not len(read(tmp_path, both, "NEXT").beacons)
    with pytest.raises(LanewayError, match=r"several airports \(TEST, NEXT"):
        read(tmp_path, both)
    with pytest.raises(LanewayError, match="no airport LOWW"):
        read(tmp_path, both, "LOWW")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("111 0.002 10.002", "111 0,002 10,002", "line 8: .*0,002"),
        ("111 0.002 10.002", "111 nan 10.002", "line 8: nan 10.002 is not a latitude"),
        ("111 0.002 10.002", "111 40 10.002", "line 8: the point is over 30 km"),
        ("111 0.002 10.002", "111 0.002", "line 8: the row has too few fields"),
        ("115 0.002 10.001\n", "", "no last node"),
        ("120 Centre line", "20 0 0 0 0 2 sign", "must follow a row 110"),
        ("100 45.0", "100 -45", "cannot be -45 m wide"),
        (END, "", "cut short"),
    ],
)
def test_a_fault_is_named_with_its_line(tmp_path, old, new, message):
    with pytest.raises(LanewayError, match=message):
        read(tmp_path, (AIRPORT + END).replace(old, new))


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data())
def test_a_damaged_file_gives_a_finite_airfield_or_a_clear_error(tmp_path, data):
    rows = [row.split() for row in (AIRPORT + END).splitlines() if row]
    words = st.sampled_from(
        ["", "0", "0.000", "10.000", "-1", "1e999", "x", "99", "113", "114", "116", "110", "7"]
    )
    for _ in range(data.draw(st.integers(1, 4))):
        row = data.draw(st.sampled_from(rows))
        row[data.draw(st.integers(0, len(row) - 1))] = data.draw(words)
    try:
        airfield = read(tmp_path, "\n".join(map(" ".join, rows)))
    except LanewayError as error:
        assert "apt.dat" in str(error)
    else:
        shapes = [p.quads for p in airfield.pavements] + [m.points for m in airfield.markings]
        assert all(np.isfinite(shape).all() for shape in shapes)


def test_vienna(shared_data):
    vienna = read_apt_dat(shared_data / "taxiway" / "airports" / "LOWW.apt.dat")
    runways = [arc_lengths(m.points)[-1] for m in vienna.markings if m.kind == "runway"]
    assert runways == pytest.approx([3500, 3600], abs=10)
    assert len(vienna.routes) > 200 and len(vienna.beacons) > 1000
