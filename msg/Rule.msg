# Where a kind of thing belongs.

# Leave it empty in Declare to have one made. A rule replaces one with the same id, or object and origin.
string id
# An object, such as "mug", or a class, such as "fruit".
string object
# At least one of the two.
string room
string surface
# Optional: the rule is only for those that lie in this room or on this surface now.
string origin
