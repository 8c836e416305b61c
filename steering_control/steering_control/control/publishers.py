"""Refuses two publishers of one input: the vehicle would steer by a mixture."""

import math
from collections.abc import Hashable, Mapping

DEAD_AFTER_S = 1.0


class SolePublisher:
    """The middleware goes on listing a publisher that was killed, which must not bar its own restart."""

    def __init__(self, topic: str) -> None:
        self.topic = topic
        self.heard_at = math.inf
        """On a steady clock."""
        self._dead: Hashable = None

    def problem(self, publishers: Mapping[Hashable, str], steady: float) -> str:
        """`publishers` are their nodes' names, by id. Empty if there is no problem."""
        names = sorted(publishers.values())
        if len(names) == 1:
            self._dead = next(iter(publishers)) if steady - self.heard_at > DEAD_AFTER_S else None
        elif self._dead in publishers and names.count(publishers[self._dead]) > 1:
            names.remove(publishers[self._dead])
        return f"{self.topic} has more than one publisher: {', '.join(names)}" if len(names) > 1 else ""
