"""Face GANs for TensorFlow and Keras. Import a task: `from tf_faces import fsr`."""

# Nothing heavy is imported here, so that `tf-faces --help` need not wait for TensorFlow.
__version__ = "0.8.0"
