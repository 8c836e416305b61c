"""A result's markers as a visualization_msgs/MarkerArray."""

from collections.abc import Iterable

import numpy as np

from lane_core.pipeline import Fields, Marker

MARKER_ARRAY_TYPE = "visualization_msgs/msg/MarkerArray"
LINE_STRIP, SPHERE_LIST, TEXT_VIEW_FACING = 4, 7, 9
DELETE_ALL = 3


def marker_array_fields(markers: Iterable[Marker], header: Fields) -> Fields:
    """Each array clears the one before it, so the markers of what has vanished vanish too."""
    entries: list[Fields] = [{"header": header, "action": DELETE_ALL}]
    for marker in markers:
        points = np.atleast_2d(np.asarray(marker.points, dtype=float))
        points = points[np.isfinite(points).all(axis=1)]
        # rviz shows an error for a marker with nothing to draw.
        if points.size and (marker.shape != "line" or len(points) > 1):
            points = np.pad(points, ((0, 0), (0, 3 - points.shape[1])))
            size = float(marker.size)
            entry: Fields = {
                "header": header,
                "ns": marker.namespace,
                "id": len(entries),
                "pose": {"orientation": {"w": 1.0}},
                "color": dict(zip("rgba", map(float, marker.color), strict=True)),
            }
            if marker.shape == "line":
                entry |= {"type": LINE_STRIP, "scale": {"x": size}, "points": points}
            elif marker.shape == "spheres":
                entry |= {"type": SPHERE_LIST, "scale": dict.fromkeys("xyz", size), "points": points}
            else:
                entry |= {"type": TEXT_VIEW_FACING, "scale": {"z": size}, "text": marker.text}
                entry["pose"]["position"] = points[0]
            entries.append(entry)
    return {"markers": entries}
