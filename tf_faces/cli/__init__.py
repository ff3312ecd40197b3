"""The `tf-faces` command: argument parsing and printing. TensorFlow is imported only once it is needed."""
