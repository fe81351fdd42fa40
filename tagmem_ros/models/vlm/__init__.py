"""Vision-language models behind a provider's API. `client` is the door."""
