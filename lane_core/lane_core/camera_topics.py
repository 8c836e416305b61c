"""How a camera's topics are named."""

HEALTH_TOPIC = "camera_health"
TRANSPORTS = ("/compressed", "/ffmpeg", "/foxglove")
"""What image_transport adds to the name of a camera's raw topic."""


def raw_topic(topic: str) -> str:
    """A camera topic less its transport."""
    return topic.rpartition("/")[0] if topic.endswith(TRANSPORTS) else topic


def camera_info_topic(topic: str) -> str:
    """Where image_transport puts the CameraInfo of a camera topic."""
    folder, slash, _ = raw_topic(topic).rpartition("/")
    return f"{folder}{slash}camera_info"
