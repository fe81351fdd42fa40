"""English without a model: names, sentences and queries."""
