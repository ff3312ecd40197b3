"""Write vggface.h5.xz and vggface.npz from the real keras-vggface, which runs only in an old environment:

Python 3.8, tensorflow-cpu==2.3.4 keras==2.4.3 keras_applications keras-vggface "protobuf<3.21"

The file is that package's VGG-16, saved by it. Its weights are a short random sequence, repeated so that it compresses.
"""

import lzma
import tempfile
from pathlib import Path

import keras
import numpy as np
from keras_vggface.utils import preprocess_input
from keras_vggface.vggface import VGGFace

random = np.random.RandomState(0)
model = VGGFace(include_top=False, input_shape=(48, 48, 3), weights=None)
layers = [layer for layer in model.layers if layer.weights]
for layer in layers:
    kernel, bias = layer.get_weights()
    sequence = random.normal(0, np.sqrt(2 / kernel[..., 0].size), 251)
    layer.set_weights([np.resize(sequence - sequence.mean(), kernel.shape), np.resize(sequence, bias.shape)])

with tempfile.TemporaryDirectory() as folder:
    model.save_weights(f"{folder}/weights.h5")
    Path(__file__).with_name("vggface.h5.xz").write_bytes(lzma.compress(Path(folder, "weights.h5").read_bytes()))

image = random.randint(0, 256, (1, 48, 48, 3)).astype(np.uint8)
maps = keras.Model(model.input, [layer.output for layer in layers]).predict(preprocess_input(image.astype(np.float32)))
corners = {layers[index].name: activations[0, :2, :2] for index, activations in enumerate(maps)}
np.savez_compressed(Path(__file__).with_name("vggface.npz"), image=image, **corners)
