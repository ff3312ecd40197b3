"""A stand-in for TF Serving, on loopback, in a process that cannot import tf_faces.

It warms each model up, prints its port, and answers REST requests in row format and serialised PredictRequests.
"""

import base64
import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import tensorflow as tf
from tensorflow_serving.apis import predict_pb2, prediction_log_pb2


def on_proto(model, request):
    inputs = {name: tf.constant(tf.make_ndarray(proto)) for name, proto in request.inputs.items()}
    outputs = model.signatures[request.model_spec.signature_name](**inputs)
    return predict_pb2.PredictResponse(outputs={name: tf.make_tensor_proto(each) for name, each in outputs.items()})


def on_json(model, body):
    signature = model.signatures[body.get("signature_name", "serving_default")]
    specs = signature.structured_input_signature[1]
    assert all(row.keys() == specs.keys() for row in body["instances"])
    inputs = {name: tf.constant([row[name] for row in body["instances"]], spec.dtype) for name, spec in specs.items()}
    ((name, values),) = signature(**inputs).items()
    rows = values.numpy().tolist()
    return {
        "predictions": [{"b64": base64.b64encode(row).decode()} for row in rows] if name.endswith("_bytes") else rows
    }


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        name, _, verb = self.path.removeprefix("/v1/models/").partition(":")
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if verb == "grpc":
            answer = on_proto(MODELS[name], predict_pb2.PredictRequest.FromString(body)).SerializeToString()
        else:
            rows = json.loads(body, object_hook=lambda each: base64.b64decode(each["b64"]) if "b64" in each else each)
            answer = json.dumps(on_json(MODELS[name], rows)).encode()
        self.send_response(200)
        self.end_headers()
        self.wfile.write(answer)


if __name__ == "__main__":
    sys.modules["tf_faces"] = None
    MODELS = {}
    for version in Path(sys.argv[1]).glob("*/1"):
        MODELS[version.parent.name] = model = tf.saved_model.load(version)
        records = tf.data.TFRecordDataset(version / "assets.extra/tf_serving_warmup_requests").as_numpy_iterator()
        requests = [prediction_log_pb2.PredictionLog.FromString(record).predict_log.request for record in records]
        assert len([on_proto(model, request) for request in requests]) == 2
    server = HTTPServer(("127.0.0.1", 0), Handler)
    print(server.server_port, flush=True)
    server.serve_forever()
