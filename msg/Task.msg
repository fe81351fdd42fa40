# Something that the robot was asked to do a number of times.

int32 UNKNOWN=-1

# Leave it empty in Declare to have one made. Declaring a task again starts its count afresh.
string id
# press, place, visit, give, put back, put away, tidy, or any verb that the robot reports.
string verb
string object
# For place: the surface, container or room that the objects go to, as in "kitchen table".
string target
# Succeeded actions since the request, net of undoing; UNKNOWN if none are reported. Ignored in Declare.
int32 done
# In Declare, 0 means once (for visit, every room), and UNKNOWN means all there are.
# In Progress it is UNKNOWN where the memory cannot count them, as with "all the apples".
int32 total
# 0 when finished, and UNKNOWN if `total` or `done` is. Ignored in Declare.
int32 remaining
