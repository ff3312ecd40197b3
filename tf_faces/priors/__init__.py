"""Frozen helper networks."""
