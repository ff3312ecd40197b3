"""Write addons.npz from the real tensorflow-addons, which runs only in an old environment:

Python 3.8, tensorflow-cpu==2.3.4 tensorflow-addons==0.13.0 "typeguard<3" "protobuf<3.21"
"""

from pathlib import Path

import numpy as np
import tensorflow_addons as tfa

image = np.random.RandomState(0).rand(16, 16, 3).astype(np.float32)
blurred = tfa.image.gaussian_filter2d(image, filter_shape=7, sigma=1.6).numpy()
np.savez_compressed(Path(__file__).with_name("addons.npz"), image=image, **{"gaussian_7_1.6": blurred})
