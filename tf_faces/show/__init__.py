"""Pictures, curves and charts to display in a notebook. Needs the `notebooks` extra."""

from tf_faces.show.charts import bars, curves
from tf_faces.show.sheets import batches, parts, pictures

__all__ = ["bars", "batches", "curves", "parts", "pictures"]
