"""Which of a bag's topics are the vehicle's odometry and its indicator."""

from typing import NamedTuple

from lane_core.bags.reader import Bag, choose_topic
from lane_core.motion.vehicle_signals import INDICATOR_TOPIC, INDICATOR_TYPE, ODOMETRY_TOPIC, ODOMETRY_TYPE

NO_ODOMETRY = "none"
NOT_THE_VEHICLES = ("truth/odometry", "visual_odometry")
"""A simulator's answer and our own estimate: neither is an input unless it is asked for."""


class VehicleTopics(NamedTuple):
    odometry: str | None
    indicator: str | None
    doubt: str = ""
    """Why there is no odometry, though the bag has some."""

    def names(self) -> list[str]:
        return [name for name in (self.odometry, self.indicator) if name]


def vehicle_topics(bag: Bag, camera_topic: str, asked: str | None, option: str) -> VehicleTopics:
    """`asked` is the odometry's topic, NO_ODOMETRY, or None to take `odom` or else the only one."""
    indicators = [name for name in bag.topics_of(INDICATOR_TYPE) if is_named(name, INDICATOR_TOPIC)]
    indicator = _nearest(indicators, camera_topic)
    if asked == NO_ODOMETRY:
        return VehicleTopics(None, indicator)
    every = bag.topics_of(ODOMETRY_TYPE)
    if asked:
        return VehicleTopics(choose_topic(bag, every, asked, "odometry", option), indicator)
    candidates = [name for name in every if not is_named(name, *NOT_THE_VEHICLES)]
    odometry = _nearest([name for name in candidates if is_named(name, ODOMETRY_TOPIC)], camera_topic)
    if len(candidates) == 1:
        odometry = candidates[0]
    if odometry or not candidates:
        return VehicleTopics(odometry, indicator)
    doubt = f"no odometry is used, as there are several: choose with {option} from {', '.join(candidates)}"
    return VehicleTopics(None, indicator, doubt)


def is_named(topic: str, *names: str) -> bool:
    """In whatever namespace."""
    return any(f"/{topic}".endswith(f"/{name.lstrip('/')}") for name in names)


def _nearest(topics: list[str], camera_topic: str) -> str | None:
    """The only one or, of several, the one in the innermost namespace that also holds the camera."""
    if len(topics) == 1:
        return topics[0]
    around_camera = [name for name in topics if camera_topic.startswith(name.rpartition("/")[0] + "/")]
    return max(around_camera, key=len, default=None)
