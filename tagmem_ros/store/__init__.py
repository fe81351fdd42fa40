"""The log of facts in SQLite, its text index, and its upkeep: quota, forgetting and copies."""
