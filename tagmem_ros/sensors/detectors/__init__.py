"""A robot's detectors. `messages` reads a detection, `looks` places it, and `sightings` keeps the news."""
