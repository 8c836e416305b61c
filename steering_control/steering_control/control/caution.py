"""How fast the vehicle may go on what is known of its lane and of its camera."""

import math

from lane_core.lane_state import LaneState
from lane_core.vehicle import VehicleSettings
from steering_control.control.line_check import room_beside

CAUTIOUS_SPEED_M_S = 3.0
"""For a car. The lane's doubts never slow it below this, and an unconfirmed mount keeps it to this."""
LOOKAHEAD_S, STDDEVS = 1.0, 2.5


def cautious_speed(vehicle: VehicleSettings) -> float:
    return CAUTIOUS_SPEED_M_S * vehicle.speed_scale


def sure_speed(state: LaneState, vehicle: VehicleSettings) -> float:
    """The speed at which the lane's place, LOOKAHEAD_S ahead, is known to within the room beside the vehicle.

    At a distance d its variance is offset² + (heading · d)² + (curvature · d² / 2)², a quadratic in d².
    """
    spare = (room_beside(state, vehicle) / STDDEVS) ** 2 - state.lateral_offset_stddev**2
    if spare <= 0:
        return cautious_speed(vehicle)
    linear = state.heading_error_stddev**2
    growth = linear + math.sqrt(linear**2 + spare * state.curvature_stddev**2)
    distance = math.sqrt(2 * spare / growth) if growth else math.inf
    return max(distance / (LOOKAHEAD_S * vehicle.speed_scale), cautious_speed(vehicle))
