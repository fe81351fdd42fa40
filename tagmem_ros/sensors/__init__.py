"""From messages to facts: poses, snapshots, chunks and model work."""
