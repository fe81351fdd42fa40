"""What follows from the facts. All of it can be rebuilt from the log."""
