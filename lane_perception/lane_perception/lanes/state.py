"""From the filter's belief to the lane state, with its standard deviations."""

import math

from lane_core.lane_state import LaneState
from lane_perception.lanes.belief import CURVATURES, DIRECTION, SIDES, Belief

MAX_HEADING_RAD = math.radians(40)
# Errors that repeat in every frame, which no filter can average out: of the offset in lane widths, of the
# heading, and of the curvature in itself and as a share.
OFFSET_FLOOR_WIDTHS, HEADING_FLOOR_RAD = 0.008, math.radians(0.15)
CURVATURE_FLOOR_PER_M, CURVATURE_FLOOR_SHARE = 2e-4, 0.06
# The state is not valid beyond these standard deviations, less what comes from the mount's yaw.
WORST_OFFSET_WIDTHS, WORST_HEADING_RAD = 0.04, math.radians(2.3)
WORST_HEADING_WITHOUT_MOTION_RAD = math.radians(1.7)
"""Without motion, a bend ahead is easily taken to begin at the vehicle."""


def lane_state(
    belief: Belief, age: float, yaw_stddev: float, camera_x: float, knows_motion: bool
) -> LaneState:
    width, centre, heading = belief.width, belief.centre, -float(belief.mean[DIRECTION])
    own_curvature = belief.curvature
    if abs(heading) > MAX_HEADING_RAD or abs(own_curvature * centre) > 0.5:
        return LaneState(age=age, problem="the lane does not run along the vehicle")
    offset_stddev = math.hypot(belief.stddev(SIDES, 0.5), OFFSET_FLOOR_WIDTHS * width)
    heading_stddev = math.hypot(belief.stddev(DIRECTION), HEADING_FLOOR_RAD)
    worst_heading = WORST_HEADING_RAD if knows_motion else WORST_HEADING_WITHOUT_MOTION_RAD
    if offset_stddev > WORST_OFFSET_WIDTHS * width or heading_stddev > worst_heading:
        return LaneState(age=age, problem="too little of the lane is seen to be sure of it")
    curvature = own_curvature / (1 - own_curvature * centre)
    curvature_stddev = math.hypot(
        belief.stddev(CURVATURES, belief.knots.weights[0]),
        CURVATURE_FLOOR_PER_M / belief.scale,
        CURVATURE_FLOOR_SHARE * curvature,
    )
    return LaneState(
        valid=True,
        lateral_offset=-centre,
        heading_error=heading,
        curvature=curvature,
        width=width,
        age=age,
        lateral_offset_stddev=math.hypot(offset_stddev, yaw_stddev * camera_x),
        heading_error_stddev=math.hypot(heading_stddev, yaw_stddev),
        curvature_stddev=curvature_stddev,
    )
