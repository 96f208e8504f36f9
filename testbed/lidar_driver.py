"""A lidar's driver, in a process of its own: `python -m testbed.lidar_driver NAMESPACE`.

It publishes the simulation's scans on `scan`, through shared memory as stock ROS does. A reader
that hangs can so block the driver, and not the simulated base with it.
"""

import contextlib
import sys

import rclpy
from rclpy.qos import qos_profile_sensor_data as qos
from sensor_msgs.msg import LaserScan

from saccade.ros import transport

SIMULATED = "simulated_scan"


def main(namespace):
    with transport.ros_started("loopback", shared_memory=True):
        node = rclpy.create_node("lidar", namespace=namespace)
        transport.prepare_for_a_kill()
        scans = node.create_publisher(LaserScan, "scan", qos)
        node.create_subscription(LaserScan, SIMULATED, scans.publish, qos, raw=True)
        with contextlib.suppress(KeyboardInterrupt):
            while True:
                rclpy.spin_once(node, timeout_sec=0.5)
        node.destroy_node()


if __name__ == "__main__":
    main(sys.argv[1])
