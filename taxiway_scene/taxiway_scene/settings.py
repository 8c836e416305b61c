"""The taxiway pipeline's settings."""

from pydantic import Field

from lane_core.vehicle import VehicleSettings
from taxiway_scene.local_map.forks import Branch


class TaxiwaySettings(VehicleSettings):
    max_range: float = Field(0.0, ge=0, le=2000, description="Metres ahead; 0 derives it from the camera.")
    particles: int = Field(32, ge=16, le=256, description="In each cluster that follows a line.")
    white_lines: bool = Field(True, description="Also find white lines, as on runways.")
    max_offset: float = Field(6.0, gt=0, le=50, description="Metres aside within which a line is followed.")
    branch: Branch = Field("straight", description="The way to take at forks, until another is asked for.")
    obstacles: bool = Field(True, description="Look for what stands on the ground or moves over it.")
    calibrate: bool = Field(True, description="Correct the camera's pitch and yaw while taxiing.")
    mask: str = Field("", description="An image of the camera's view, black over what to ignore.")
