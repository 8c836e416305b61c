"""The launch that plays a bag into a pipeline."""

import sys
from pathlib import Path

from pydantic import Field

from lane_bringup.dds import large_image_environment
from lane_bringup.programs import Program
from lane_bringup.stack import PipelineName, Stack
from lane_core.errors import LanewayError

NODE_START_S = 3


class Replay(Stack):
    """Play a ROS 2 bag's camera into a pipeline. Nothing here can move a vehicle."""

    bag: str = Field("", description="The bag to play.")
    pipeline: PipelineName = Field("road", description="What to run on it.")
    camera_topic: str = Field("", description="The camera's images, if the bag has several.")
    odom_topic: str = Field("", description="The bag's odometry, or none. By default, odom or the only one.")
    loop: bool = Field(False, description="Start again at the end.")
    rate: float = Field(1.0, gt=0, description="The speed of playback.")
    use_sim_time: bool = Field(True, description="Take the time from the bag.")

    def programs(self) -> list[Program]:
        inputs, transforms = self._topics()
        stack = self.model_copy(update=inputs)
        # Only these topics, so that commands recorded in the bag never reach a vehicle.
        player = [*self._player(), "--topics", *inputs.values(), *transforms]
        return [
            stack.camera_node(self.pipeline),
            *self.viewer(self.pipeline),
            Program(player, large_image_environment()),
        ]

    def _player(self) -> list[str]:
        command = ["ros2", "bag", "play", str(Path(self.bag).expanduser())]
        command += ["--rate", str(self.rate), "--disable-keyboard-controls"]
        if self.loop:  # A delay would come before every lap, and what the node misses comes round again.
            command.append("--loop")
        else:
            command += ["--delay", str(NODE_START_S)]
        if self.use_sim_time:
            command.append("--clock")
        return command

    def _topics(self) -> tuple[dict[str, str], list[str]]:
        """The node's inputs, by their arguments, and the transforms."""
        from lane_core.bags.frames import camera_topics
        from lane_core.bags.reader import Bag
        from lane_core.bags.vehicle_topics import vehicle_topics

        if not self.bag:
            raise LanewayError("name the bag to play")
        bag = Bag(Path(self.bag).expanduser())
        if bag.is_ros1:
            raise LanewayError(f"{self.bag} is a ROS 1 bag: `laneway convert` makes a ROS 2 bag of it")
        images, info = camera_topics(bag, self.camera_topic or None, "camera_topic")
        transforms = sorted(bag.topics.keys() & {"/tf", "/tf_static"})
        vehicle = vehicle_topics(bag, images, self.odom_topic or None, "odom_topic")
        if vehicle.doubt:
            print(f"note: {vehicle.doubt}", file=sys.stderr)
        inputs = {
            "camera_topic": images,
            "camera_info_topic": self.camera_info_topic or next(iter(info), None),
            "odom_topic": vehicle.odometry,
            "indicator_topic": self.indicator_topic or vehicle.indicator,
        }
        return {argument: topic for argument, topic in inputs.items() if topic}, transforms
