# Something that the robot was asked to do a number of times.

int32 UNKNOWN=-1

# Leave it empty in Declare to have one made.
string id
# press, place, visit, or any verb that the robot reports.
string verb
string object
# For place: the surface or container that the objects go to.
string target
# Succeeded actions since the request, net of undoing. Ignored in Declare.
int32 done
# Both are UNKNOWN for "every room" when no rooms are known. `remaining` is ignored in Declare.
int32 total
int32 remaining
