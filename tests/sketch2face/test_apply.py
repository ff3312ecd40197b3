from functools import cache

import cv2
import numpy as np
import pytest
import tensorflow as tf
from PIL import Image

from tests.support import portrait, psnr, shrunk
from tf_faces import sketch2face
from tf_faces.errors import InputError
from tf_faces.photos.detect import detect
from tf_faces.sketch2face import locate, scans
from tf_faces.sketch2face.evaluate import looks_of

TEXT = "a woman with black hair and light skin"


@cache
def drawing():
    """A pencil sketch of one head, 256 pixels wide."""
    return shrunk(sketch2face.demo(portrait())[0][0][1], 256)


def look(text):
    return looks_of(tf.constant(sketch2face.render(drawing(), text, aligned=True)[None] / np.float32(255)))[0]


def assert_shows_a_face_in_place(result):
    (face,) = detect([result], min_share=0.3)[0]
    assert np.abs(face.landmarks[:2].mean(axis=0) / 256 - (0.5, 0.48)).max() < 0.06
    assert 0.48 < face.size / 256 < 0.7


def phone_photo():
    """Yellowed paper on a dark table, lit from one side, with a faint, tilted drawing off-centre and a signature."""
    page = np.full((1200, 900), 255, np.uint8)
    page[150:550, 380:780] = shrunk(drawing(), 400)
    cv2.putText(page, "Sam 24", (120, 1050), cv2.FONT_HERSHEY_SCRIPT_SIMPLEX, 1.5, 0, 2)
    paper = (0.45 + 0.55 * page[..., None] / 255) * (0.9, 0.82, 0.6) * np.linspace(0.65, 1, 900)[:, None]
    turn = cv2.getRotationMatrix2D((450, 600), 7, 0.85)
    scene = cv2.warpAffine(paper, turn, (900, 1200), borderValue=(0.25, 0.15, 0.1))
    return np.clip(255 * scene + np.random.default_rng(0).normal(0, 3, scene.shape), 0, 255).astype(np.uint8)


@pytest.mark.parametrize(
    ("text", "hair"),
    [
        ("yellow skin and black hair", "black"),
        ("A BLONDE, with brown eyes!", "blond"),
        ("brownish hair, and eyes that are black", "brown"),
        ("fair-skinned brunette", "brown"),
        ("an older man with gray hair and dark skin", "grey"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*it cannot draw")
def test_the_text_decides_the_hair(text, hair):
    assert look(text).hair_name == hair


def test_the_text_decides_the_skin():
    assert (np.diff([look(f"{tone} skin").skin[0] for tone in ("dark", "tan", "pale")]) > 8).all()
    assert look("yellow skin and black hair").hue > look("rosy skin and black hair").hue + 5


def test_a_users_own_model_is_rendered_with_its_present_weights():
    model = sketch2face.TGAN.from_preset()
    before = sketch2face.render(drawing(), TEXT, aligned=True, model=model)
    assert psnr(before, sketch2face.render(drawing(), TEXT, aligned=True)) > 45
    head = model.generator.get_layer("picture_head")
    head.kernel.assign(0 * head.kernel)
    assert np.std(sketch2face.render(drawing(), TEXT, aligned=True, model=model)) < 3 < np.std(before) / 10


def test_unknown_words_are_reported():
    with pytest.warns(UserWarning, match="words: freckles; it cannot draw violet eyes$"):
        sketch2face.render(drawing(), "Black hair, freckles, violet eyes", aligned=True)


@pytest.mark.parametrize("mtcnn_sees_it", [True, False])
def test_a_phone_photo_gives_the_portrait_of_the_head(mtcnn_sees_it, monkeypatch):
    def blind_to_the_page(photos, *arguments, **options):
        return [[]] if len(photos[0]) > 256 else detect(photos, *arguments, **options)

    if not mtcnn_sees_it:
        monkeypatch.setattr(locate, "detect", blind_to_the_page)
    result = sketch2face.render(phone_photo(), TEXT)
    assert result.shape == (256, 256, 3)
    assert_shows_a_face_in_place(result)
    assert psnr(result, sketch2face.render(drawing(), TEXT)) > 15  # Another hair colour scores 12.


def test_transparent_paper_and_chalk_are_read_as_ink_on_white(tmp_path):
    Image.fromarray(np.dstack([0 * drawing(), 255 - drawing()])).save(tmp_path / "layer.png")
    expected = sketch2face.render(drawing(), TEXT)
    for variant in (tmp_path / "layer.png", 255 - drawing()):
        assert np.array_equal(sketch2face.render(variant, TEXT), expected)


def test_each_head_gets_a_portrait_and_an_aligned_one_keeps_its_size():
    edit = sketch2face.render_photo(np.hstack([drawing(), drawing()[:, ::-1]]), TEXT)
    assert (edit.faces, edit.photo.pixels.shape) == (2, (256, 512, 3))
    for shape in ((250, 200), (1, 300)):
        assert sketch2face.render(drawing()[: shape[0], : shape[1]], TEXT, aligned=True).shape[0] == shape[0]


def test_a_small_sheet_on_a_dark_table_is_not_chalk_and_hair_in_a_corner_is_not_table():
    table = np.full((900, 1200), 40, np.uint8)
    table[300:600, 200:500] = 0.8 * shrunk(drawing(), 300)
    assert_shows_a_face_in_place(sketch2face.render(table, TEXT))
    long_hair = drawing().copy()
    long_hair[90:, :50] = 30
    assert scans.whitened(long_hair)[200:, :40].max() < 60


def test_strokes_that_are_no_face_are_reported():
    page = np.full((400, 300), 255, np.uint8)
    page[100:300:40, 40:260] = 0
    assert "no face was recognised" in sketch2face.render_photo(page, TEXT).note


def test_blank_paper_is_refused():
    paper = np.random.default_rng(0).integers(195, 205, (300, 400, 3), np.uint8)
    for aligned in (False, True):
        with pytest.raises(InputError, match="no drawing"):
            sketch2face.render(paper, TEXT, aligned=aligned)
