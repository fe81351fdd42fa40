"""The survey: the rooms and surfaces that the places file lacks, each under the best name there is for it.

A person's latest word comes first, then what reports say most often, then a guess by sight, then a number.
"""
