"""A subscription that takes on the quality of service of whoever publishes."""

from collections.abc import Callable
from typing import Any, Literal, TypeAlias

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription, SubscriptionEventCallbacks

LATCHED = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)

Reliability: TypeAlias = Literal["auto", "reliable", "best_effort"]


class MatchingSubscription:
    """No fixed choice serves every camera.

    A reliable subscription hears nothing from a best-effort publisher. A best-effort one hears both, but
    loses most large images unless the publisher has a tuned DDS profile.
    """

    def __init__(
        self,
        node: Node,
        kind: Any,
        topic: str,
        callback: Callable[[Any], None],
        reliability: Reliability = "auto",
        depth: int = 1,
        accept_latched: bool = False,
    ) -> None:
        self._node, self._kind, self._callback = node, kind, callback
        self._reliability, self._depth, self._accept_latched = reliability, depth, accept_latched
        self.topic = topic
        self._subscription: Subscription | None = None
        self.match()

    def match(self) -> None:
        """Subscribe anew if the publishers have changed so that other settings suit them better."""
        offers = [found.qos_profile for found in self._node.get_publishers_info_by_topic(self.topic)]
        if self._subscription is not None and not offers:
            return
        reliable = self._reliability == "reliable" or (
            self._reliability == "auto" and all(o.reliability == ReliabilityPolicy.RELIABLE for o in offers)
        )
        latched = self._accept_latched and {o.durability for o in offers} == {LATCHED.durability}
        wanted = QoSProfile(
            depth=self._depth,
            reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
            durability=LATCHED.durability if latched else DurabilityPolicy.VOLATILE,
        )
        if self._subscription is None or wanted != self._subscription.qos_profile:
            self.close()
            events = SubscriptionEventCallbacks(incompatible_qos=lambda _: self.match())
            self._subscription = self._node.create_subscription(
                self._kind, self.topic, self._callback, wanted, event_callbacks=events
            )

    def take_waiting(self) -> list[Any]:
        """The messages queued behind the one in hand, oldest first. The callback will not get them."""
        subscription: Any = self._subscription
        messages: list[Any] = []
        with subscription.handle:
            while len(messages) < self._depth:
                taken = subscription.handle.take_message(self._kind, subscription.raw)
                if taken is None:
                    break
                messages.append(taken[0])
        return messages

    def close(self) -> None:
        if self._subscription is not None:
            self._node.destroy_subscription(self._subscription)
