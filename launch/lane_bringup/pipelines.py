"""The launches for a live camera."""

from typing import Literal

from pydantic import Field

from lane_bringup.programs import Program
from lane_bringup.stack import Driver, Stack


class Road(Stack):
    """Find lanes."""

    def programs(self) -> list[Program]:
        return [self.camera_node("road"), *self.viewer("road")]


class Taxi(Stack):
    """Find taxiway lines and beacons."""

    def programs(self) -> list[Program]:
        return [self.camera_node("taxi"), *self.viewer("taxi")]


class Driving(Stack):
    detector: bool = Field(True, description="Run the lane detector beside the CNN, to brake for road users.")


class Drive(Driving):
    """Steer with the CNN, through the safety envelope and the gate. Starts disengaged."""

    def programs(self) -> list[Program]:
        return self.driving("cnn", detector=self.detector)


class Vehicle(Driving):
    """Drive a vehicle by its lanes, by a taxiway's centre line or with the CNN. Starts disengaged."""

    driver: Driver = Field("lanes", description="What steers.")
    output: Literal["twist", "twist_stamped", "ackermann", "ackermann_stamped"] | None = Field(
        None, description="The kind of command that the vehicle takes. By default, the gate's parameter."
    )
    command_topic: str = Field(
        "", description="Where the vehicle takes commands, if not the gate's own topic."
    )

    def programs(self) -> list[Program]:
        topics = dict.fromkeys(("cmd_vel", "ackermann_cmd"), self.command_topic) if self.command_topic else {}
        gate = self._given(output=self.output)
        return self.driving(self.driver, gate=gate, gate_remappings=topics, detector=self.detector)
