"""The models that play a scenario's road users in Gazebo.

A long road has hundreds of users, and a software renderer pays for every model. So there are a few models of
each kind, and they go to whoever is nearest.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from lane_core.pose import Pose
from lane_sim.actors import Actor
from lane_sim.roads.moving_traffic import RoadUser

MOST_CARS, MOST_OF_OTHER_KINDS = 10, 3
OUT_OF_SIGHT_BEHIND_M = 8.0
ABOVE_THE_PAINT_M, UNDER_THE_GROUND_M = 0.02, -50.0


class Placement(NamedTuple):
    name: str
    x: float
    y: float
    z: float
    yaw: float


class StandIns:
    def __init__(self, users: Sequence[RoadUser]) -> None:
        self.models: dict[str, Actor] = {}
        """By name, each at the origin."""
        for user in users:
            number = sum(model.kind == user.kind for model in self.models.values())
            if number < (MOST_CARS if user.kind == "car" else MOST_OF_OTHER_KINDS):
                self.models[f"{user.kind}_{number}"] = Actor(user.kind, Pose(), user.size, user.color)
        self._roles: dict[str, int] = {}
        """The id of the user that each model plays."""

    def placements(self, actors: Mapping[int, Actor], viewer: Pose) -> list[Placement]:
        """For every model. One keeps its user for as long as that is among the nearest."""
        places = {key: viewer.to_vehicle(np.array(actor.pose[:2])) for key, actor in actors.items()}
        in_sight = [key for key, (ahead, _) in places.items() if ahead > -OUT_OF_SIGHT_BEHIND_M]
        in_sight.sort(key=lambda key: math.hypot(*places[key]))
        roles: dict[str, int] = {}
        for kind in {model.kind for model in self.models.values()}:
            names = [name for name, model in self.models.items() if model.kind == kind]
            nearest = [key for key in in_sight if actors[key].kind == kind][: len(names)]
            kept = {name: self._roles[name] for name in names if self._roles.get(name) in nearest}
            free, new = (
                (name for name in names if name not in kept),
                (k for k in nearest if k not in kept.values()),
            )
            roles |= kept | dict(zip(free, new, strict=False))
        self._roles = roles
        placements = {name: Placement(name, 0.0, 0.0, UNDER_THE_GROUND_M, 0.0) for name in self.models}
        for name, key in roles.items():
            x, y, yaw = actors[key].pose
            placements[name] = Placement(name, x, y, ABOVE_THE_PAINT_M, yaw)
        return list(placements.values())
