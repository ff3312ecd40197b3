import numpy as np
from PIL import Image

from tests.support import portrait
from tf_faces.datasets.cache import load_faces
from tf_faces.datasets.celebamask import CLASSES
from tf_faces.priors import parser


def test_the_shipped_parser_labels_a_real_face(tmp_path):
    Image.fromarray(portrait()).save(tmp_path / "face.png")
    (face,) = load_faces(tmp_path, "all")
    labels = np.asarray(Image.open(parser.label([face])[0]))
    spots = {"nose": (128, 124), "skin": (100, 128), "eyes": (107, 101), "hair": (130, 40), "background": (222, 90)}
    for name, spot in spots.items():
        column, row = (np.subtract(spot, face.square[:2]) * parser.MAP_SIZE / face.square.side).astype(int)
        assert CLASSES[labels[row, column]] == name
