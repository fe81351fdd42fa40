"""From a camera's frames to snapshots. `snapshots` takes a frame through these steps:

keyframes   Is it worth keeping? `change` compares two pictures.
rig         It waits for its TF, its camera info and its depth.
shot        It gets its lens, its pose and registered depth, which `floor_check` checks.
revisits    With depth and a pose, it is kept only if it adds to the snapshots that there are.
"""
