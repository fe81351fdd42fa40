# One object at one place, with the evidence for it.

uint8 SOURCE_ACTION=0  # a reported action, sighting or rule
uint8 SOURCE_VISION=1  # the local visual index
uint8 SOURCE_MODEL=2   # a vision-language model

uint8 CHANGE_NONE=0
uint8 CHANGE_APPEARED=1  # it is first known, or is back where it had gone from
uint8 CHANGE_MOVED=2     # it was picked up, put down, or found at another place
uint8 CHANGE_GONE=3      # it was missed, given away or used up. The match is of the place that it left.

string object
# Names this one among its twins. Put it in an ActionEvent to speak of the same object.
# An alternative has none if it is only a place where something similar was seen.
string instance
# Each is empty when unknown. `surface` is the furniture; `container` is what the object is in,
# if that can move.
string room
string surface
string container
# It is being carried, so it has no surface.
bool held
# The probability that what was asked for is there. Branch on Find's `status`, which follows from it.
float32 confidence
# The probability that `room` and `surface` are that place's right names. Only a guess by sight lowers it.
float32 place_confidence
uint8 source
# When the object was known to be there.
builtin_interfaces/Time stamp
# On ~/changes, and in a search for what has changed.
uint8 change

# A JPEG; empty if there is none, or with omit_images. `image_id` is its entry, or 0.
sensor_msgs/CompressedImage image
uint64 image_id
# The object in that picture, if it was made out there.
Box box
# The pinhole camera of that picture, as it is given here: scaled, upright and without distortion.
bool has_camera_info
sensor_msgs/CameraInfo camera_info
# That camera's optical frame (x right, y down, z ahead) in the map frame, with a stamp of zero.
bool has_camera_pose
geometry_msgs/PoseStamped camera_pose
# The ids of the entries behind this match.
uint64[] entries

# Where the base stood: planar, in the map frame, with a stamp of zero, fit to hand to Nav2.
# Without has_viewpoint its frame_id is empty.
bool has_viewpoint
geometry_msgs/PoseStamped viewpoint
# The object is within position_radius metres of this point in the map frame.
# Where only its surface is known, these are that surface's centre and half its diagonal.
bool has_position
geometry_msgs/Point position
float32 position_radius
# Its size along the map's axes, where there was depth.
bool has_extent
geometry_msgs/Vector3 extent
# The other robot of the fleet that saw or holds it; empty for this robot.
string robot
# The map that the match was made in. A match from another map than today's has no poses.
string map_id
