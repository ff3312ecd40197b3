import numpy as np
import pytest
from mtcnn import MTCNN
from mtcnn.network.onet import ONet
from mtcnn.network.pnet import PNet
from mtcnn.network.rnet import RNet
from mtcnn.utils.tensorflow import load_weights

from tests.support import assert_close, portrait, psnr, shrunk
from tf_faces.photos import io
from tf_faces.photos.detect import detect, find_faces, quarter_tilt
from tf_faces.photos.frames import frame_of
from tf_faces.photos.head import Head
from tf_faces.priors import mtcnn
from tf_faces.runtime import litert


def centre(face):
    return (face.box[:2] + face.box[2:]) / 2


@pytest.mark.parametrize(("name", "theirs", "side"), [("pnet", PNet, 41), ("rnet", RNet, 24), ("onet", ONet, 48)])
def test_each_network_equals_the_mtcnn_packages(name, theirs, side):
    pixels, theirs = np.stack([shrunk(portrait()[cut:-cut, cut:-cut], side) for cut in (1, 70)]), theirs()
    theirs.build()
    theirs.set_weights(load_weights(f"{name}.lz4"))
    *regressions, classes = theirs((pixels - 127.5) / 128)
    ours = mtcnn.network(name)(pixels)
    assert_close(
        [ours[key] for key in ("shifts", "points", "score") if key in ours], [*regressions, classes[..., 1:]], 1e-4
    )


def test_the_face_is_where_the_mtcnn_package_finds_it():
    ((face,),) = detect([portrait()])
    theirs = max(MTCNN().detect_faces(portrait(), box_format="xyxy"), key=lambda found: found["confidence"])
    points = [theirs["keypoints"][name] for name in ("left_eye", "right_eye", "nose", "mouth_left", "mouth_right")]
    np.testing.assert_allclose(face.box, theirs["box"], atol=0.08 * face.size)
    np.testing.assert_allclose(face.landmarks, points, atol=4)


@pytest.mark.parametrize("side", [32, 48, 100, 1500])
def test_faces_of_any_size_are_found(side):
    ((face,),) = detect([shrunk(portrait(), side)])
    np.testing.assert_allclose(centre(face) * 256 / side, (130, 117), atol=12)


def test_a_photo_gets_the_same_faces_alone_as_in_a_mixed_batch():
    blank, speck = np.zeros((50, 70, 3), np.uint8), np.zeros((3, 1, 3), np.uint8)
    photos = [portrait(), blank, shrunk(portrait(), 91), speck, np.hstack([portrait()] * 3)]
    together = detect(photos)
    assert [len(faces) for faces in together] == [1, 0, 1, 0, 3]
    for photo, faces in zip(photos, together, strict=True):
        alone = detect([photo])[0]
        np.testing.assert_allclose(
            sorted(f.box.tolist() for f in faces), sorted(f.box.tolist() for f in alone), atol=0.01
        )


def test_min_face_overrides_three_per_cent_of_the_short_side():
    photo = np.full((1500, 1500, 3), 128, np.uint8)
    photo[700:750, 900:950] = shrunk(portrait(), 50)
    assert detect([photo]) == [[]]
    ((face,),) = detect([photo], min_face=16)
    np.testing.assert_allclose(centre(face), (925, 723), atol=3)


def test_weights_are_not_taken_from_the_working_folder(tmp_path, monkeypatch):
    (tmp_path / "rnet.lz4").write_text("not the package's file")
    monkeypatch.chdir(tmp_path)
    assert litert.weights_of("rnet")["0"].shape == (3, 3, 3, 28)


@pytest.mark.parametrize("turns", range(4))
def test_a_face_is_found_and_cut_upright_whichever_way_up_the_photo_is(turns):
    photo = portrait()[20:]
    turned = np.rot90(photo, -turns)
    (upright,), (face,) = (find_faces(io.read(each)) for each in (photo, turned))
    assert quarter_tilt(face.landmarks) % (2 * np.pi) == pytest.approx(turns * np.pi / 2)
    for frame in (Head.of, lambda each: frame_of(each.landmarks), lambda each: Head.portrait(each.landmarks, 256)):
        assert psnr(frame(face).cut(turned, 256), frame(upright).cut(photo, 256)) > 35


def test_an_upright_portrait_is_searched_once(monkeypatch):
    searched = []
    monkeypatch.setattr(
        "tf_faces.photos.detect.detect", lambda photos, *a, **k: searched.append(len(photos)) or detect(photos, *a, **k)
    )
    find_faces(io.read(shrunk(portrait(), 512)))
    assert searched == [1]


def test_a_small_face_is_found_beside_a_large_one():
    photo = np.hstack([shrunk(portrait(), 700), np.full((700, 100, 3), 128, np.uint8)])
    photo[300:370, 715:785] = shrunk(portrait(), 70)
    assert [round(face.size / 27) for face in find_faces(io.read(photo))] == [10, 1]
