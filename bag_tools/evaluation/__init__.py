"""Ask strategies the questions of episodes, and score their answers."""
