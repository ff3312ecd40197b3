"""Write addons.npz from the real tensorflow-addons, which runs only in an old environment:

Python 3.8, tensorflow-cpu==2.3.4 tensorflow-addons==0.13.0 "typeguard<3" "protobuf<3.21"
"""

from pathlib import Path

import numpy as np
import tensorflow as tf
import tensorflow_addons as tfa

image = np.random.RandomState(0).rand(16, 16, 3).astype(np.float32)
blurred = tfa.image.gaussian_filter2d(image, filter_shape=7, sigma=1.6).numpy()

decayed = tf.Variable(100 * image)
adam = tfa.optimizers.AdamW(weight_decay=1e-5, learning_rate=2e-4, beta_1=0.5)
for step in range(3):
    adam.apply_gradients([(tf.constant(image - step / 2), decayed)])

outputs = {"gaussian_7_1.6": blurred, "adamw": decayed.numpy()}
np.savez_compressed(Path(__file__).with_name("addons.npz"), image=image, **outputs)
