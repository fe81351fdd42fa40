"""Vision-language models: the providers, the writer and the reader."""
