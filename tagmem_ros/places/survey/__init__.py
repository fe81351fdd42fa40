"""Finds the rooms and surfaces that the places file lacks, and names them.

    occupancy grid ─▶ segmentation ─────────────────────▶ rooms ────┐
    snapshot ─▶ overviews ─▶ planes ─▶ furniture ───────▶ surfaces ─┴─▶ naming
                    └─ without a pose ─▶ camera_only

A person's latest word comes first, then what reports say most often, then the `classifier`, then a number.
"""
