"""Local image and text encoders, and clients of vision-language models."""
