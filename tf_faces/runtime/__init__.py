"""Running a network on arrays: the presets on LiteRT, and a user's own model on TensorFlow."""
