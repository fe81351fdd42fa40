# Something that the robot did, saw or was told. A verb or a text is enough.

uint8 SUCCEEDED=0
uint8 STARTED=1
uint8 FAILED=2

# When it happened; zero means now. frame_id is the frame of `position`; empty means the map.
std_msgs/Header header
# Optional. An event that repeats an id (and status) is ignored, so it is safe to send again.
string id
# Any word. These, and their everyday synonyms, have meaning: pick, place, navigate (arrived),
# press, instruct (someone said `text`), see (a detector's sighting), miss (looked, and it was gone).
string verb
# What it was done to, such as "spray bottle". A place without one is of what was last picked.
string object
# Optional. Tells twins apart: your own id, or a Match's `instance`.
string instance
# The furniture or container, and the room. Left empty, they come from the robot's pose and the
# places file, else from the last navigation.
string surface
string room
# Where the object is, if known.
bool has_position
geometry_msgs/Point position
# Only SUCCEEDED moves or counts anything. Report a cancelled action as FAILED.
uint8 status
# Who did it; empty means the robot.
string actor
# From 0 to 1; 0 means not stated, and counts as certain.
float32 confidence
# The event in a sentence, which fills the fields left empty. For instruct: the words spoken.
string text
