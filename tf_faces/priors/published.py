"""Weights that others publish in PyTorch's layout, as safetensors."""

import keras
import numpy as np
from huggingface_hub import hf_hub_download
from safetensors import SafetensorError
from safetensors.numpy import load_file

from tf_faces.errors import InputError
from tf_faces.storage.files import PathLike

IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
IMAGENET_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)


def normalised(pixels: keras.KerasTensor, mean: np.ndarray, deviation: np.ndarray) -> keras.KerasTensor:
    return keras.layers.Rescaling((1 / deviation).tolist(), (-mean / deviation).tolist())(pixels)


def download(repository: str) -> str:
    try:
        return hf_hub_download(repository, "model.safetensors")
    except Exception as error:  # Its HTTP client and its storage client each have errors of their own.
        raise InputError(
            f"{repository}: cannot be downloaded; run this once with a connection, or fetch model.safetensors from "
            f"https://huggingface.co/{repository} and pass its path (--features, or backbones.resnet18)"
        ) from error


def read(file: PathLike) -> dict[str, np.ndarray]:
    """Each array by name, with a kernel's axes in Keras's order."""
    try:
        arrays = load_file(file)
    except (OSError, SafetensorError) as error:
        raise InputError(f"{file}: not a safetensors file that can be read ({error})") from error
    return {name: array.transpose(2, 3, 1, 0) if array.ndim == 4 else array.T for name, array in arrays.items()}
