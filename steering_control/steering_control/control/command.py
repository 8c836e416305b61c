"""What passes from the steering node to the gate: lane_msgs/SteeringCommand as plain data."""

from typing import NamedTuple

PREDICTION_TOPIC = "steering/prediction"
COMMAND_TOPIC = "steering/command"
GATE_TOPIC = "gate/state"
COMMAND_PERIOD_S = 0.04
"""With a timeout of 0.2 s, a stop leaves at most 0.24 s after the last sign of life."""
IDLE_PERIOD_S = 0.1
LAST_WORD_S = 0.1
"""How long a node that is going down waits for its stop to be received."""


class Command(NamedTuple):
    """What the vehicle should do. The defaults stand still."""

    steering_angle: float = 0.0
    """Road wheel, radians, left positive."""
    speed: float = 0.0
    curvature: float = 0.0
    """1/m, left positive."""
    acceleration: float = 0.0
    """How quickly to reach `speed`, unsigned."""
    engaged: bool = False
    gate_token: int = 0
    reason: str = ""
    """Why it is not engaged."""

    @property
    def period_ns(self) -> int:
        """How soon to repeat it. A standing vehicle is not worth the full rate."""
        return round(1e9 * (COMMAND_PERIOD_S if self.engaged or self.speed else IDLE_PERIOD_S))
