"""What all nodes and ROS clients share: the node's base, the codec and the transport."""
