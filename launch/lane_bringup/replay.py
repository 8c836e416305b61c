"""The launch that plays a bag into a pipeline."""

from pathlib import Path

from pydantic import Field

from lane_bringup.dds import large_image_environment
from lane_bringup.programs import Node, Program
from lane_bringup.stack import PipelineName, Stack
from lane_core.errors import LanewayError

NODE_START_S = 3
MOUNT_FRAME = "laneway_camera"
"""Not the images' own frame, which the bag's transforms may place already."""


class Replay(Stack):
    """Play a ROS 2 bag's camera into a pipeline. Nothing here can move a vehicle."""

    bag: str = Field("", description="The bag to play.")
    pipeline: PipelineName = Field("road", description="What to run on it.")
    camera_topic: str = Field("", description="The camera's images, if the bag has several.")
    loop: bool = Field(False, description="Start again at the end.")
    rate: float = Field(1.0, gt=0, description="The speed of playback.")
    use_sim_time: bool = Field(True, description="Take the time from the bag.")

    def programs(self) -> list[Program]:
        images, info, transforms = self._topics()
        stack = self.model_copy(update={"camera_topic": images, "camera_info_topic": "".join(info)})
        player = [
            *("ros2", "bag", "play", str(Path(self.bag).expanduser()), "--rate", str(self.rate)),
            *("--delay", str(NODE_START_S), "--disable-keyboard-controls"),
            *["--loop"] * self.loop,
            *["--clock"] * self.use_sim_time,
            # Only these, so that commands recorded in the bag never reach a vehicle.
            *("--topics", images, *info, *transforms),
        ]
        return [
            stack.camera_node(self.pipeline),
            *self._mount_publisher(),
            *self.viewer(self.pipeline),
            Program(player, large_image_environment()),
        ]

    def _topics(self) -> tuple[str, list[str], list[str]]:
        from lane_core.bags.frames import camera_topics
        from lane_core.bags.reader import Bag

        if not self.bag:
            raise LanewayError("name the bag to play")
        bag = Bag(Path(self.bag).expanduser())
        if bag.is_ros1:
            raise LanewayError(f"{self.bag} is a ROS 1 bag: `laneway convert` makes a ROS 2 bag of it")
        images, info = camera_topics(bag, self.camera_topic or None, "camera_topic")
        transforms = sorted(bag.topics.keys() & {"/tf", "/tf_static"})
        return images, [self.camera_info_topic] if self.camera_info_topic else info, transforms

    def _mount_publisher(self) -> list[Program]:
        """A mount from the arguments goes to TF too, so that rviz knows the ground frame."""
        from lane_core.camera_rig import CameraRig
        from lane_core.camera_settings import CameraSettings
        from lane_core.static_frames import GROUND_FRAME, mount_fields

        # Any lens will do: only the mount is wanted.
        settings = CameraSettings.checked({"file": self.camera, **self.camera_geometry(), "fov": 90})
        camera = CameraRig(settings).camera((2, 2))
        if camera is None:
            return []
        transform = mount_fields(camera.mount)["transforms"][0]["transform"]
        pose = transform["translation"] | {f"q{axis}": part for axis, part in transform["rotation"].items()}
        options = {name: f"{value:.9f}" for name, value in pose.items()}
        options |= {"frame-id": GROUND_FRAME, "child-frame-id": MOUNT_FRAME}
        arguments = [word for name, value in options.items() for word in (f"--{name}", value)]
        node = Node("tf2_ros", "static_transform_publisher", "mount", "", self.namespace, arguments=arguments)
        return [Program(node)]
