"""The least that a node between a planner and a base can do: `python -m ... NAMESPACE`."""

import contextlib
import sys

import rclpy
from geometry_msgs.msg import Twist

from saccade.ros import transport


def main(namespace: str) -> None:
    with transport.ros_started("loopback", shared_memory=True):  # as stock ROS has
        node = rclpy.create_node("relay", namespace=namespace)
        transport.prepare_for_a_kill()
        base = node.create_publisher(Twist, "cmd_vel", 10)
        node.create_subscription(Twist, "planner", base.publish, 10)
        with contextlib.suppress(KeyboardInterrupt):
            rclpy.spin(node)
        node.destroy_node()


if __name__ == "__main__":
    main(sys.argv[1])
