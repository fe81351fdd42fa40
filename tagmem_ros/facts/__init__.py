"""The records, and the SQLite log that keeps them."""
