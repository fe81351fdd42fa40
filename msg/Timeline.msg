# The latest hops of one object, oldest first.
string object
string instance
Hop[] hops
