"""From messages to facts. `recorder` takes each message, and hands it to one of three parts:

    localisation   TF, a localiser and SLAM: where the robot is, and where it was
    cameras        frames and depth to snapshots
    detectors      a robot's own detections to `see` and `miss` actions

Before that, `topics` chooses what to listen to, and `clock` gives each message its time.
"""
