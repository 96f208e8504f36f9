# The base that rules/guard.toml drives. Copy both, and fit them to your robot.
/**:
  ros__parameters:
    config_version: 1
    # The guard sends a command for each of the planner's and for each scan, and the gate's
    # default of 100 a second would refuse some of them.
    max_commands_per_s: 300.0
    # On an overloaded computer, the base is stopped rather than driven on old scans.
    max_age_s: 0.2
    ros_outputs:
      drive:
        topic: /cmd_vel
        type: geometry_msgs/msg/Twist
        values: [linear.x, angular.z]
        bounds: {linear.x: [-0.2, 0.5], angular.z: [-1.0, 1.0]}
        timeout_s: 0.3
