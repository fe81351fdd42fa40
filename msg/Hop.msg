# One stop on an object's way.

uint8 SOURCE_ACTION=0  # a report
uint8 SOURCE_VISION=1
uint8 SOURCE_MODEL=2   # a vision-language model's guess

builtin_interfaces/Time stamp
# What showed it there: pick, place, see, miss, give (or throw away), or carry (its container moved).
string verb
string room
string surface
string container
# Who did it; empty means the robot.
string actor
uint8 source
# The id of the entry behind it.
uint64 entry
