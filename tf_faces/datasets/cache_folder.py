"""Where the crop cache lies. It holds people's faces, so it is its owner's alone."""

import os
from pathlib import Path


def cache_folder() -> Path:
    root = os.environ.get("TF_FACES_CACHE") or Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "tf_faces")
    return Path(root).expanduser().resolve() / "crops-1"


def private_cache_folder() -> Path:
    """`cache_folder`, made if need be, and closed to other users."""
    folder = cache_folder()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if folder.stat().st_mode & 0o077:
        folder.chmod(0o700)
    return folder
