# One line of the memory: a sentence with its tags, and for a snapshot its picture.

uint8 KIND_TEXT=0
uint8 KIND_IMAGE=1

uint8 SOURCE_ACTION=0  # the robot's own reports and camera
uint8 SOURCE_VISION=1
uint8 SOURCE_MODEL=2

uint64 id
builtin_interfaces/Time stamp
uint8 kind
uint8 source
string text
string[] objects
string verb
string room
string surface
# A JPEG. Empty for text entries, on ~/entries, and with omit_images.
sensor_msgs/CompressedImage image
