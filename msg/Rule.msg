# Where a kind of thing belongs.

# Leave it empty in Declare to have one made.
string id
# An object, such as "mug", or a class, such as "fruit".
string object
# At least one of the two.
string room
string surface
