"""Sketch and text to photo: `render` a drawing, or train `TGAN` on a `dataset`."""

from tf_faces.runtime.lazy import export_lazily

export_lazily(
    __name__,
    [
        "tf_faces.sketch2face.model:TGAN",
        "tf_faces.sketch2face.embedding:JointEmbedding",
        "tf_faces.sketch2face.text:TextEncoder",
    ],
)
