"""The Muon optimizer, extended to convolutions."""

from typing import Any

import keras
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
    """

    _QUINTIC = (3.4445, -4.7750, 2.0315)
    _ADAM_SIZED = 0.2  # The RMS of Adam's typical update, so that one learning rate suits both.

    def __init__(
        self, learning_rate: float = 1e-3, matmul_dtype: str = "float32", momentum: float = 0.95, **kwargs: Any
    ) -> None:
        super().__init__(learning_rate, **kwargs)
        self.matmul_dtype, self.momentum = matmul_dtype, momentum

    def build(self, variables: list[keras.Variable]) -> None:
        super().build(variables)
        self._hidden = tuple(variable.ndim > 1 and "_head/" not in variable.path for variable in variables)

    def update_step(self, gradient: tf.Tensor, variable: tf.Variable, learning_rate: tf.Tensor) -> None:
        index = self._get_variable_index(variable)
        if not self._hidden[index]:
            super().update_step(gradient, variable, learning_rate)
            return
        momentum = self.momentum * self._momentums[index].value + gradient
        self.assign(self._momentums[index], momentum)
        matrix = tf.reshape(gradient + self.momentum * momentum, (-1, variable.shape[-1]))
        size = tf.cast(learning_rate, tf.float32) * (self._ADAM_SIZED * max(matrix.shape) ** 0.5)
        self.assign_sub(variable, size * tf.reshape(self._orthogonalised(matrix), variable.shape))

    def _orthogonalised(self, matrix: tf.Tensor) -> tf.Tensor:
        """Newton-Schulz steps, which push every singular value towards 1."""
        tall = matrix.shape[0] >= matrix.shape[1]
        matrix = tf.cast(matrix * tf.math.rsqrt(2 * tf.nn.l2_loss(matrix) + 1e-24), self.matmul_dtype)
        a, b, c = self._QUINTIC
        identity = a * tf.eye(min(matrix.shape), dtype=matrix.dtype)
        for _ in range(5):
            gram = tf.matmul(matrix, matrix, transpose_a=tall, transpose_b=not tall)
            factor = identity + b * gram + c * (gram @ gram)
            matrix = matrix @ factor if tall else factor @ matrix
        return tf.cast(matrix, tf.float32)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"matmul_dtype": self.matmul_dtype, "momentum": self.momentum}
