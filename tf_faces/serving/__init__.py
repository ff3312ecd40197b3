"""Exports: a SavedModel for TF Serving, and LiteRT and ONNX files for phones and browsers."""
