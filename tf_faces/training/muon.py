"""The Muon optimizer, extended to convolutions."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf


def matmul_dtype_for(compute_dtype: str) -> str:
    """float16 has too little range."""
    return "bfloat16" if compute_dtype == "bfloat16" else "float32"


@keras.saving.register_keras_serializable("tf_faces")
class ConvMuon(keras.optimizers.Adam):
    """Muon (Jordan et al., 2024) for hidden kernels, and Adam for biases and for layers named `*_head`.

    Muon orthogonalises each kernel's momentum, so that every direction learns at one pace. Keras's own version
    leaves convolutions to Adam.

    Args:
        matmul_dtype: The type in which to orthogonalise. "bfloat16" is accurate enough, where it is faster.
        momentum: That of the hidden kernels. Adversaries need less than the default.
        adam_share: The share of the learning rate that Adam gets. Hidden kernels bear a higher rate than heads do.
    """

    _QUINTIC = (3.4445, -4.7750, 2.0315)
    _ADAM_SIZED = 0.2  # The RMS of Adam's typical update, so that one learning rate suits both.

    def __init__(
        self,
        learning_rate: float = 1e-3,
        matmul_dtype: str = "float32",
        momentum: float = 0.95,
        adam_share: float = 1.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(learning_rate, **kwargs)
        self.matmul_dtype, self.momentum, self.adam_share = matmul_dtype, momentum, adam_share

    def build(self, variables: list[keras.Variable]) -> None:
        super().build(variables)
        self._hidden = tuple(variable.ndim > 1 and "_head/" not in variable.path for variable in variables)

    def update_step(self, gradient: tf.Tensor, variable: tf.Variable, learning_rate: tf.Tensor) -> None:
        index = self._get_variable_index(variable)
        if not self._hidden[index]:
            super().update_step(gradient, variable, self.adam_share * learning_rate)
            return
        momentum = self.momentum * self._momentums[index].value + gradient
        self.assign(self._momentums[index], momentum)
        matrix = tf.reshape(gradient + self.momentum * momentum, (-1, variable.shape[-1]))
        size = tf.cast(learning_rate, tf.float32) * (self._ADAM_SIZED * max(matrix.shape) ** 0.5)
        self.assign_sub(variable, tf.reshape(self._orthogonalised(matrix, size), variable.shape))

    def _orthogonalised(self, matrix: tf.Tensor, size: tf.Tensor) -> tf.Tensor:
        """Newton-Schulz steps, which push every singular value towards `size`."""
        tall, (a, b, c) = matrix.shape[0] >= matrix.shape[1], self._QUINTIC
        unit = c**0.25  # At this scale the quintic's last coefficient is 1, and a round needs only products and sums.
        first, second = (tf.cast(x * np.eye(min(matrix.shape)), self.matmul_dtype) for x in (a, b / unit**2))
        matrix = tf.cast(matrix * (unit * tf.math.rsqrt(2 * tf.nn.l2_loss(matrix) + 1e-24)), self.matmul_dtype)
        for _ in range(5):
            gram = tf.matmul(matrix, matrix, transpose_a=tall, transpose_b=not tall)
            factor = first + gram @ (second + gram)
            matrix = matrix @ factor if tall else factor @ matrix
        return size / unit * tf.cast(matrix, tf.float32)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {name: getattr(self, name) for name in ("matmul_dtype", "momentum", "adam_share")}
