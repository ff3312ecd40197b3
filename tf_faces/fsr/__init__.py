"""Face super-resolution: `restore` a photo, or train `MultiPriorFSR` on a `dataset`."""

from tf_faces.runtime.lazy import export_lazily

export_lazily(__name__, ["tf_faces.fsr.model:MultiPriorFSR"])
