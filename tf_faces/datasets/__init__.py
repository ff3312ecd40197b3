"""Readers of public datasets and plain folders, the crop cache, and the stream of examples."""
