"""Benchmarks of speed, size and durability."""
