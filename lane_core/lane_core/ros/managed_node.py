"""A lifecycle node whose parameters are a settings class, and which reports on /diagnostics."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, TypeVar

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.client import Client
from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.parameter import Parameter
from rclpy.publisher import Publisher
from rclpy.service import Service
from rclpy.subscription import Subscription
from rclpy.timer import Timer

from lane_core.errors import LanewayError
from lane_core.ros.parameters import changed_settings, declare_settings
from lane_core.settings import S

DIAGNOSTICS_PERIOD_S = 1.0
LEVELS = {"ok": DiagnosticStatus.OK, "warn": DiagnosticStatus.WARN, "error": DiagnosticStatus.ERROR}

Entity = TypeVar("Entity", Client, Publisher, Service, Subscription, Timer)


@dataclass(frozen=True)
class Health:
    level: Literal["ok", "warn", "error"] = "ok"
    message: str = "running"
    values: dict[str, str] = field(default_factory=dict)


class ManagedNode(LifecycleNode, Generic[S]):
    """Subclasses fill in the hooks, and raise LanewayError from them to refuse a transition.

    A parameter that is set later takes effect at once: the hooks run again with the new settings.
    """

    settings_type: type[S]
    refuses_unknown_parameters = False
    """For a node that moves a vehicle, where a misspelt limit must not leave the default in force."""

    def __init__(self, name: str, **options: Any) -> None:
        super().__init__(name, **options)
        autostart = ParameterDescriptor(description="Configure and activate at start.", read_only=True)
        self.autostart = bool(self.declare_parameter("autostart", True, autostart).value)
        self.settings = declare_settings(self, self.settings_type, self.refuses_unknown_parameters)
        self._stages: list[ExitStack] = []
        """What undoes `configure`, then what undoes `activate`: as many as have run."""
        self._refusal = ""
        self._last_logged = ""
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self.create_steady_timer(DIAGNOSTICS_PERIOD_S, self._publish_diagnostics)
        self.add_on_set_parameters_callback(self._on_set_parameters)

    def configure(self, settings: S) -> None:
        """Load and check everything that can fail, and create publishers."""

    def activate(self) -> None:
        """Create subscriptions and timers."""

    def deactivate(self) -> None:
        """Runs before what was kept in `activate` is destroyed, at shutdown too."""

    def diagnose(self) -> Health:
        """Called once a second while the node is active."""
        return Health()

    def keep(self, entity: Entity) -> Entity:
        """Destroy this at deactivation or, if it was kept in `configure`, at clean-up."""
        self.on_leaving(lambda: getattr(self, f"destroy_{type(entity).__name__.lower()}")(entity))
        return entity

    def on_leaving(self, undo: Callable[[], object]) -> None:
        self._stages[-1].callback(undo)

    def create_steady_timer(self, period: float, callback: Callable[[], None]) -> Timer:
        """A timer that ticks on while simulated time is paused or jumps."""
        return self.create_timer(period, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))

    @property
    def is_active(self) -> bool:
        return len(self._stages) == 2

    def start(self) -> None:
        """Configure and activate, or raise the reason why not."""
        for trigger in (self.trigger_configure, self.trigger_activate):
            if trigger() != TransitionCallbackReturn.SUCCESS:
                raise LanewayError(self._refusal)

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        return self._transition(1)

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        return self._transition(2)

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        return self._transition(1)

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        return self._transition(0)

    def on_shutdown(self, state: LifecycleState) -> TransitionCallbackReturn:
        return self._transition(0)

    def destroy_node(self) -> None:
        self._transition(0)
        super().destroy_node()

    def _transition(self, stages: int) -> TransitionCallbackReturn:
        try:
            self._move_to(stages)
        except Exception as error:  # rclpy would swallow it without a word.
            self._refusal = describe(error)
            return TransitionCallbackReturn.FAILURE
        self._refusal = ""
        return TransitionCallbackReturn.SUCCESS

    def _move_to(self, stages: int) -> None:
        while len(self._stages) > stages:
            self._stages.pop().close()
        while len(self._stages) < stages:
            self._stages.append(ExitStack())
            try:
                if self.is_active:
                    self.activate()
                    self.on_leaving(self.deactivate)
                else:
                    self.configure(self.settings)
            except Exception:
                self._stages.pop().close()
                raise

    def _on_set_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        previous, stages = self.settings, len(self._stages)
        try:
            changed = changed_settings(previous, parameters)
        except LanewayError as error:
            return SetParametersResult(successful=False, reason=str(error))
        if changed.model_dump() != previous.model_dump() and (reason := self._restart(changed, stages)):
            self._restart(previous, stages)
            return SetParametersResult(successful=False, reason=reason)
        return SetParametersResult(successful=True)

    def _restart(self, settings: S, stages: int) -> str:
        self._transition(0)
        self.settings = settings
        self._transition(stages)
        return self._refusal

    def _publish_diagnostics(self) -> None:
        if self._refusal:
            health = Health("error", self._refusal)
        else:
            health = self.diagnose() if self.is_active else Health("warn", "not active")
        if health.message != self._last_logged:
            self._last_logged = health.message
            if health.level == "ok":  # rclpy ties a severity to each line of code that logs.
                self.get_logger().info(health.message)
            else:
                self.get_logger().warning(health.message)
        status = DiagnosticStatus(
            level=LEVELS[health.level],
            name=self.get_fully_qualified_name(),
            message=health.message,
            hardware_id="laneway",
            values=[KeyValue(key=key, value=value) for key, value in health.values.items()],
        )
        report = DiagnosticArray(status=[status])
        report.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(report)


def describe(error: Exception) -> str:
    return str(error) if isinstance(error, LanewayError) else f"{type(error).__name__}: {error}"
