import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from lane_core import drawing
from lane_core.markers import DELETE_ALL, marker_array_fields
from lane_core.pipeline import Marker

RED = (1.0, 0.0, 0.0, 1.0)


def test_every_array_starts_by_clearing_the_last_and_holds_only_what_rviz_can_draw():
    markers = [
        Marker("a", "line", np.array([[1.0, 2.0], [np.nan, 0.0], [3.0, 4.0]]), RED, 0.1),
        Marker("a", "line", np.array([[1.0, 2.0]]), RED, 0.1),
        Marker("a", "spheres", np.empty((0, 2)), RED, 0.1),
        Marker("a", "text", np.array([5.0, 6.0, 1.0]), RED, 0.5, "hello"),
    ]
    clear, line, text = marker_array_fields(markers, {"frame_id": "ground"})["markers"]
    assert clear["action"] == DELETE_ALL
    assert line["points"].tolist() == [[1, 2, 0], [3, 4, 0]]
    assert text["pose"]["position"].tolist() == [5, 6, 1] and text["id"] != line["id"]


def test_a_line_breaks_at_unknown_points_and_between_dashes():
    points = np.array([[10, 360], [300, 360], [np.nan, np.nan], [600, 360], [900, 360]])
    solid, dashed = np.zeros((2, 720, 1280, 3), np.uint8)
    drawing.draw_polyline(solid, points, drawing.WHITE)
    drawing.draw_polyline(dashed, points, drawing.WHITE, dashed=True)
    assert solid[360, 10:300].all() and solid[360, 600:900].all() and not solid[360, 310:590].any()
    assert 0.4 < dashed[360, 10:300].astype(bool).mean() < 0.85


@given(
    st.integers(1, 40),
    arrays(float, st.tuples(st.integers(1, 4), st.just(2)), elements=st.floats(-80, 80) | st.floats()),
)
def test_anything_can_be_drawn_on_any_image_and_nothing_beside_it(side, points):
    sheet = np.full((60, 60, 3), 128, np.uint8)
    image = sheet[:side, :side]
    drawing.draw_polyline(image, points, drawing.WHITE, dashed=True)
    drawing.tint_polygon(image, points, drawing.WHITE)
    drawing.draw_ring(image, points[0], drawing.WHITE)
    drawing.draw_label(image, "label", points[0])
    drawing.draw_panel(image, ["one", "two"])
    assert (sheet[side:] == 128).all() and (sheet[:, side:] == 128).all() and (image != 128).any()
