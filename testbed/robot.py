"""A robot for the agent to drive: real subscriptions, a real service and a real action server."""

import contextlib
import threading

import rclpy
from geometry_msgs.msg import TwistStamped
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.executors import SingleThreadedExecutor
from rclpy.task import Future
from std_msgs.msg import String
from std_srvs.srv import SetBool
from test_msgs.action import Fibonacci

ENDLESS, ABORTED, REJECTED = 7, 8, 9  # the orders with which a goal does not succeed

CONFIG = """
/**:
  ros__parameters:
    remap: ["cmd_vel:=ROBOT/cmd_vel", "results:=ROBOT/results"]
    ros_outputs:
      drive:
        description: Rolls the base
        topic: cmd_vel
        type: geometry_msgs/msg/TwistStamped
        values: [twist.linear.x, twist.angular.z]
        bounds:
          twist.linear.x: [-0.5, 0.5]
          twist.angular.z: [-1, 1]
        fixed: {header.frame_id: base_link}
        timeout_s: 600
      nudge:
        topic: cmd_vel
        type: geometry_msgs/TwistStamped
        fixed: {twist.linear.x: 0.125}
      sign: {topic: ROBOT/sign, type: std_msgs/String, values: [data]}
      light: {service: ROBOT/light, type: std_srvs/srv/SetBool, values: [data], timeout_s: 60}
      horn: {service: ROBOT/horn, type: std_srvs/srv/Trigger}
      count:
        action: ROBOT/count
        type: test_msgs/action/Fibonacci
        values: [order]
        bounds: {order: [1, 9]}
"""


class Robot:
    def __init__(self, node, executor):
        self.prefix, self._executor = node.get_namespace(), executor
        self.twists, self.signs, self.lights, self.goals, self.cancelled = [], [], [], [], []
        self._node, self._running = node, []
        node.create_subscription(TwistStamped, "cmd_vel", self.twists.append, 1000)
        node.create_subscription(String, "sign", lambda sign: self.signs.append(sign.data), 100)
        node.create_service(SetBool, "light", self._light)
        self.server = ActionServer(
            node,
            Fibonacci,
            "count",
            self._count,
            goal_callback=lambda goal: (
                GoalResponse.REJECT if goal.order == REJECTED else GoalResponse.ACCEPT
            ),
            cancel_callback=lambda _: CancelResponse.ACCEPT,
            callback_group=ReentrantCallbackGroup(),
        )

    def config(self, folder):
        path = folder / "robot.yaml"
        path.write_text(CONFIG.replace("ROBOT", self.prefix))
        return path

    @property
    def speed(self):
        """As last commanded; None before any command."""
        return self.twists[-1].twist.linear.x if self.twists else None

    @property
    def drivers(self):
        return self._node.count_publishers(f"{self.prefix}/cmd_vel")

    def poll(self):
        for handle, cancelled in self._running:
            if handle.is_cancel_requested and not cancelled.done():
                cancelled.set_result(None)

    def _light(self, request, response):
        self.lights.append(request.data)
        response.success, response.message = (True, "lit") if request.data else (False, "stuck on")
        return response

    async def _count(self, handle):
        order = handle.request.order
        self.goals.append(order)
        if order == ENDLESS:
            self._running.append((handle, Future(executor=self._executor)))
            await self._running[-1][1]
            handle.canceled()
            self.cancelled.append(order)
        else:
            (handle.abort if order == ABORTED else handle.succeed)()
        return Fibonacci.Result(sequence=list(range(order)))


@contextlib.contextmanager
def robot_in(namespace):
    """ROS must have been started, as the `ros` fixture does."""
    node, executor = rclpy.create_node("base", namespace=namespace), SingleThreadedExecutor()
    robot, done = Robot(node, executor), threading.Event()
    executor.add_node(node)

    def spin():
        while not done.is_set():
            executor.spin_once(0.05)
            robot.poll()

    spinning = threading.Thread(target=spin)
    spinning.start()
    try:
        yield robot
    finally:
        done.set()
        spinning.join()
        robot.server.destroy()
        node.destroy_node()
