import base64
import json
import re
import subprocess
import sys
from pathlib import Path
from urllib.request import urlopen

import numpy as np
import pytest
import tensorflow as tf
from PIL import Image
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel
from tensorflow_serving.apis import predict_pb2

from tests.support import portrait, psnr, shrunk
from tf_faces import aging
from tf_faces.cli import tasks
from tf_faces.runtime.loading import resolve

PAGE = (Path(__file__).parents[2] / "docs/guides/serving.md").read_text()
FACES = np.stack([np.roll(shrunk(portrait(), 128), 5 * shift, axis=1) for shift in range(3)])
MASKS = np.pad(np.full((3, 40, 60), 255, np.uint8), [(0, 0), (44, 44), (34, 34)])
AGES = {"face": FACES, "age": np.float32([70, 8, 40])}
INPUTS = {
    "fsr": {"face": np.stack([shrunk(face, 24) for face in FACES])},
    "hqgm": AGES,
    "ipgan": AGES,
    "inpaint": {"face": FACES, "mask": MASKS},
    "tgan": {"sketch": FACES, "text": tf.constant(["A woman with blond hair.", "DARK skin, étoile", ""])},
}


def model_of(name):
    return resolve(tasks.load(name).model, None)


def expected(name):
    return 255 * model_of(name)(INPUTS[name]["face"] if name == "fsr" else INPUTS[name]).numpy()


def png(pixels):
    return tf.io.encode_png(np.atleast_3d(pixels)).numpy()


@pytest.fixture(scope="module")
def exports(tmp_path_factory):
    folder = tmp_path_factory.mktemp("serving")
    for name in tasks.TASKS:
        tasks.load(name).export(None, folder / name)
    return folder


@pytest.fixture(scope="module")
def address(exports):
    command = [sys.executable, Path(__file__).with_name("server.py"), exports]
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=exports) as server:
        try:
            yield f"127.0.0.1:{int(server.stdout.readline())}"
        finally:
            server.kill()


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


def post(address, path, body):
    with urlopen(f"http://{address}/v1/models/{path}", body) as response:
        return response.read()


def predict(address, name, signature, inputs):
    request = predict_pb2.PredictRequest(inputs={key: tf.make_tensor_proto(each) for key, each in inputs.items()})
    request.model_spec.signature_name = signature
    response = predict_pb2.PredictResponse.FromString(post(address, f"{name}:grpc", request.SerializeToString()))
    return {key: tf.make_ndarray(proto) for key, proto in response.outputs.items()}


@pytest.mark.parametrize("name", tasks.TASKS)
def test_both_signatures_give_the_librarys_result(name, address):
    output, wanted = model_of(name).serving_output, expected(name)
    np.testing.assert_allclose(predict(address, name, "serving_default", INPUTS[name])[output], wanted, atol=1)
    files = {f"{key}_bytes": list(map(png, each)) for key, each in INPUTS[name].items() if each.dtype == np.uint8}
    others = {key: each for key, each in INPUTS[name].items() if each.dtype != np.uint8}
    results = predict(address, name, "encoded", files | others)[f"{output}_bytes"]
    np.testing.assert_allclose([tf.io.decode_png(result) for result in results], wanted, atol=1)


@pytest.mark.parametrize("name", tasks.TASKS)
def test_an_export_is_the_generator_alone_in_float32_with_no_python(name, exports):
    stored = tf.train.load_checkpoint(str(exports / name / "1/variables/variables"))
    size = sum(np.prod(shape) for shape in stored.get_variable_to_shape_map().values())
    assert size == pytest.approx(sum(network.count_params() for network in model_of(name).served_networks), abs=10)
    graph = SavedModel.FromString((exports / name / "1/saved_model.pb").read_bytes()).meta_graphs[0]
    assert not [op.name for op in graph.meta_info_def.stripped_op_list.op if "PyFunc" in op.name]
    assert not re.search("DT_BFLOAT16|DT_HALF", str(graph.graph_def))


@pytest.mark.parametrize("name", ["fsr", "ipgan", "inpaint", "tgan"])
def test_the_rest_bodies_in_the_docs(name, address):
    if name == "ipgan":
        body = re.sub(r"\$\(base64.*?\)", "FACE", re.search(r'^\{"signature_name.*', PAGE, re.M)[0])
    else:
        instances = json.loads(re.search(r"```json(.*?)```", PAGE, re.S)[1])[name]
        body = json.dumps({"signature_name": "encoded", "instances": instances})
    pictures = {"FACE": next(iter(INPUTS[name].values()))[0], "MASK": MASKS[0]}
    body = re.sub("FACE|MASK", lambda match: base64.b64encode(png(pictures[match[0]])).decode(), body)
    (result,) = json.loads(post(address, f"{name}:predict", body.encode()))["predictions"]
    np.testing.assert_allclose(tf.io.decode_png(base64.b64decode(result["b64"])), expected(name)[0], atol=1)


def test_one_request_may_mix_sizes_and_formats(address):
    files = [tf.io.encode_jpeg(portrait(), quality=98).numpy(), png(FACES[0, ..., 1])]
    results = predict(address, "ipgan", "encoded", {"face_bytes": files, "age": [70.0, 70.0]})["aged_bytes"]
    colour, grey = (tf.io.decode_png(result).numpy() for result in results)
    assert psnr(colour, expected("ipgan")[0]) > 30
    assert np.ptp(grey, axis=-1).max() == 0


def test_the_client_in_the_docs_pastes_back_much_as_reage_does(address, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(portrait()).save("me.jpg", quality=98)
    exec(re.search(r"```python(.*?)```", PAGE, re.S)[1].replace("localhost:8501", address), {})
    result = np.asarray(Image.open("old.jpg"))
    assert psnr(result, aging.reage("me.jpg", 70)) > psnr(result, portrait()) + 3
