"""Facts to and from other robots: through a PostgreSQL server, or through exports."""
