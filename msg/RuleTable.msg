# The rule files in force.

Meta meta            # run, sender and number
uint32 version       # counts good loads in this run, from 1
RuleFile[] files     # in the order of their rules
string[] velocities  # the ROS outputs that stop the robot when all their values are 0
bool keeps_digits    # a number under 0.001 keeps six digits in text; in format 1, six decimals
