"""Tasks, rules and habits: what is left to do, and where things belong."""
