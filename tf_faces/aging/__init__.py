"""Face aging: `reage` a photo, or train `IPGAN` or `HQGM` on a `dataset`."""

from tf_faces.runtime.lazy import export_lazily

export_lazily(__name__, ["tf_faces.aging.hqgm:HQGM", "tf_faces.aging.ipgan:IPGAN"])
