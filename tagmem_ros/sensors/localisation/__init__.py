"""Where the robot is and was. `poses` takes each message, and hands it on:

transforms   the last minute of TF
trajectory   the way so far, which a `pose_graph` or one of the localiser's `jumps` corrects
floors       which floor an occupancy grid shows, and `ground` how that floor lies in the map frame
"""
