"""Calls the steering node's engage service, for machines without `ros2 service`."""

import rclpy
from std_srvs.srv import SetBool

from lane_core.errors import LanewayError

DEADLINE_S = 10.0


def set_engaged(engaged: bool, namespace: str) -> str:
    """Returns the node's answer, and raises its reason if it refuses."""
    rclpy.init(args=[])
    try:
        node = rclpy.create_node("engage", namespace=namespace, start_parameter_services=False)
        client = node.create_client(SetBool, "steering/engage")
        service = node.resolve_service_name(client.srv_name)
        if not client.wait_for_service(DEADLINE_S):
            raise LanewayError(f"no steering node offers {service}: check the namespace and ROS_DOMAIN_ID")
        call = client.call_async(SetBool.Request(data=engaged))
        rclpy.spin_until_future_complete(node, call, timeout_sec=DEADLINE_S)
        answer = call.result()
    finally:
        rclpy.try_shutdown()
    if answer is None:
        raise LanewayError(f"{service} did not answer, so the vehicle may be engaged or not")
    if not answer.success:
        raise LanewayError(f"not engaged: {answer.message}")
    return answer.message
