"""Loads the compiled code behind our message types, which rclpy would do in each process."""

from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces import msg, srv
from rclpy.type_support import check_for_type_support
from std_srvs.srv import Trigger
from type_description_interfaces.srv import GetTypeDescription

from saccade.graph.topics import TOPICS
from saccade.ros import codec


def load() -> None:
    """It starts no thread and no DDS, so a process may fork after it."""
    ours = (codec.ros_class(topic.payload) for topic in TOPICS.values())
    of_every_node = (msg.ParameterEvent, msg.Log, srv.GetParameters, GetTypeDescription)
    for ros_class in (*ours, *of_every_node, DiagnosticArray, Trigger):
        check_for_type_support(ros_class)
