# A room or a surface. Lengths are metres in the map frame.

uint8 NAMED_BY_NOBODY=0  # it only has a number, as in "room 3"
uint8 NAMED_BY_SIGHT=1   # a guess from pictures
uint8 NAMED_BY_REPORT=2  # the robot's reported actions call it so
uint8 NAMED_BY_PERSON=3  # it was said, or given through ~/name
uint8 NAMED_BY_FILE=4    # the places file

string name
uint8 named_by
# When it was last well seen. Zero if never.
builtin_interfaces/Time looked_at
# The room that a surface is in. It is empty for a room, and where unknown.
string room
# The corners of its floor or top, at that one's height. It has none if only a point or a name is known.
geometry_msgs/Polygon outline
# A point in a room, or the centre of a surface's top. z is 0 where the height is unknown.
bool has_position
geometry_msgs/Point position
# A planar pose to drive to, with a stamp of zero, fit to hand to Nav2. At a surface, it faces that.
bool has_viewpoint
geometry_msgs/PoseStamped viewpoint
