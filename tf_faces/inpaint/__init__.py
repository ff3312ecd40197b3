"""Face inpainting: `fill` a hole in a photo, or train `CascadeGAN` on a `dataset`."""

from tf_faces.runtime.lazy import export_lazily

export_lazily(__name__, ["tf_faces.inpaint.model:CascadeGAN"])
