"""Road lane boundaries from one camera.

from lane_perception import find_lanes

for frame, result in find_lanes("drive.mp4", fov=70, height=1.4):
    print(frame.stamp, len(result.lanes), result.state.lateral_offset)
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lane_perception.api import Camera, Frame, LanePipeline, LaneSettings, Odometry, find_lanes

__all__ = ["Camera", "Frame", "LanePipeline", "LaneSettings", "Odometry", "find_lanes"]


def __getattr__(name: str) -> Any:
    """Import on first use, so that training and the command line do not load what they do not need."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from lane_perception import api

    return getattr(api, name)
