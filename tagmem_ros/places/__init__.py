"""Maps, rooms and surfaces. A survey finds those that the places file lacks, and names them.

A person's latest word comes first, then what reports say most often, then a guess by sight, then a number.
"""
