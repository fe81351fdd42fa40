"""From a snapshot to detections, and whether a detection is what some words name."""
