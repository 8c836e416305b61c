"""Which nodes run together and with what parameters, for `ros2 launch` and `laneway run` alike."""

from pathlib import Path

CONFIG = Path(__file__).parent / "config"
