import numpy as np
from safetensors.numpy import save_file
from scipy.special import erf, softmax

from tests.support import portrait
from tf_faces.priors import dino, published

WIDTH = 128


def test_it_computes_the_published_transformer(tmp_path, monkeypatch):
    shapes = {"embeddings.cls_token": (1, 1, WIDTH), "embeddings.position_embeddings": (1, 257, WIDTH)}
    dense = {f"attention.attention.{part}": (WIDTH, WIDTH) for part in ("query", "key", "value")}
    dense |= {"attention.output.dense": (WIDTH, WIDTH), "mlp.fc1": (8, WIDTH), "mlp.fc2": (WIDTH, 8)}
    layers = {"embeddings.patch_embeddings.projection": (WIDTH, 3, 14, 14)}
    for block in (f"encoder.layer.{number}." for number in range(4)):
        layers |= {block + name: shape for name, shape in (dense | {"norm1": (WIDTH,), "norm2": (WIDTH,)}).items()}
        shapes |= {f"{block}layer_scale{number}.lambda1": (WIDTH,) for number in (1, 2)}
    for name, shape in layers.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    random = np.random.default_rng(0)
    stored = {name: random.normal(0, 0.3, shape).astype(np.float32) for name, shape in shapes.items()}
    save_file(stored, tmp_path / "dino.safetensors")
    monkeypatch.setattr(published, "download", lambda _: tmp_path / "dino.safetensors")

    def linear(x, name):
        return x @ stored[f"{name}.weight"].reshape(-1, x.shape[1]).T + stored[f"{name}.bias"]

    def standard(x):
        return (x - x.mean(1, keepdims=True)) / x.std(1, keepdims=True)

    pixels = (portrait()[16:240, 16:240] / 255 - published.IMAGENET_MEAN) / published.IMAGENET_DEVIATION
    patches = pixels.reshape(16, 14, 16, 14, 3).transpose(0, 2, 4, 1, 3).reshape(256, -1)
    x = np.vstack([stored["embeddings.cls_token"][0], linear(patches, "embeddings.patch_embeddings.projection")])
    x, block = x + stored["embeddings.position_embeddings"][0], "encoder.layer.0."
    y = standard(x) * stored[f"{block}norm1.weight"] + stored[f"{block}norm1.bias"]
    q, k, v = (np.split(linear(y, f"{block}attention.attention.{part}"), 2, 1) for part in ("query", "key", "value"))
    y = np.hstack([softmax(q[head] @ k[head].T / 8, axis=1) @ v[head] for head in range(2)])
    x = x + linear(y, f"{block}attention.output.dense") * stored[f"{block}layer_scale1.lambda1"]
    y = linear(standard(x) * stored[f"{block}norm2.weight"] + stored[f"{block}norm2.bias"], f"{block}mlp.fc1")
    x = x + linear(y * (1 + erf(y / 2**0.5)) / 2, f"{block}mlp.fc2") * stored[f"{block}layer_scale2.lambda1"]
    maps = dino.features()(portrait()[None] / np.float32(255))
    np.testing.assert_allclose(maps[0, 0], standard(x[1:]).reshape(16, 16, -1), atol=2e-3)
