"""The errors that a user can put right. Each message names the input and the remedy."""


class InputError(ValueError):
    """A file, array or option cannot be used as given."""


class NoFaceError(InputError):
    """No face was found in a photo."""
