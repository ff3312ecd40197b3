"""The page of `tf-faces app`: arguments and display. It needs the `app` extra."""
