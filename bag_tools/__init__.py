"""Recordings in, scores out: bags, episodes, replay and evaluation."""
