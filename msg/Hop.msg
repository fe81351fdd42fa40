# One stop on an object's way.
builtin_interfaces/Time stamp
# What showed it there: pick, place, see, miss, or carry (its container moved).
string verb
string room
string surface
string container
# The id of the entry behind it.
uint64 entry
