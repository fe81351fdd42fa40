"""Memories that can be evaluated: ours, and its rivals."""
