import cv2
import numpy as np
import pytest
from PIL import Image
from skimage import data

from tests.support import portrait, psnr, shrunk
from tf_faces import inpaint
from tf_faces.errors import InputError, NoFaceError
from tf_faces.inpaint import locate
from tf_faces.inpaint.plain import plain_fill
from tf_faces.photos import io
from tf_faces.photos.detect import Face, detect
from tf_faces.photos.frames import frame_of
from tf_faces.photos.regions import LANDMARKS

BOXES = {"M3": np.s_[82:134, 94:164], "M4": np.s_[82:158, 94:164], "half": np.s_[65:175, 128:178]}


def mask_of(box, side=256):
    mask = np.zeros((256, 256), np.uint8)
    mask[box] = 255
    return cv2.resize(mask, (side, side), interpolation=cv2.INTER_NEAREST)


def far_from(mask):
    return cv2.dilate(mask, np.ones((13, 13))) == 0


@pytest.mark.parametrize(("name", "side"), [("M3", 256), ("M4", 256), ("half", 256), ("M4", 130), ("M4", 900)])
def test_a_hidden_face_is_drawn_in_its_place_and_nothing_else_changes(name, side):
    photo, mask = shrunk(portrait(), side), mask_of(BOXES[name], side)
    edit = inpaint.fill_photo(photo, mask)
    assert (edit.faces, edit.note) == (1, "")
    (before,), (after,) = detect([photo, edit.photo.pixels], min_share=0.2)
    assert np.linalg.norm(before.landmarks - after.landmarks, axis=1).mean() < 0.08 * before.size
    assert np.array_equal(edit.photo.pixels[far_from(mask)], photo[far_from(mask)])


@pytest.mark.parametrize(("side", "aligned"), [(256, False), (700, False), (100, True)])
def test_what_lies_under_the_mask_has_no_influence(side, aligned):
    photo, mask = shrunk(portrait(), side), mask_of(BOXES["M3"], side)
    mask[::37] = 255
    noise = np.random.default_rng(0).integers(0, 256, photo.shape, np.uint8)
    first, second = (
        inpaint.fill_photo(np.where(mask[..., None], under, photo), mask, aligned=aligned) for under in (photo, noise)
    )
    assert first.faces
    assert np.array_equal(first.photo.pixels, second.photo.pixels)


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_hidden_face_is_drawn_the_right_way_up(turns):
    photo, mask = portrait(), mask_of(BOXES["M4"])
    turned = inpaint.fill(np.rot90(photo, turns), np.rot90(mask, turns))
    assert psnr(np.rot90(turned, -turns)[BOXES["M4"]], inpaint.fill(photo, mask)[BOXES["M4"]]) > 24


def test_each_face_of_a_pair_is_filled():
    mask = np.hstack([mask_of(BOXES["M4"]), mask_of(BOXES["half"]), mask_of(np.s_[:0])])
    assert inpaint.fill_photo(np.tile(portrait(), (1, 3, 1)), mask).faces == 2


def test_an_erased_photo_needs_no_mask_and_comes_back_opaque(tmp_path):
    mask = mask_of(BOXES["M3"])
    Image.fromarray(np.dstack([portrait(), ~mask])).save(tmp_path / "erased.png")
    io.write(inpaint.fill_photo(tmp_path / "erased.png").photo, tmp_path / "out.png")
    assert np.array_equal(Image.open(tmp_path / "out.png"), inpaint.fill(portrait(), mask))


def test_a_softly_erased_photo_comes_back_opaque():
    alpha = ~cv2.GaussianBlur(mask_of(BOXES["M3"]), (0, 0), 8)
    assert inpaint.fill_photo(io.Photo(portrait(), alpha=alpha)).photo.alpha is None


def test_a_false_face_inside_the_real_one_does_not_take_its_place(monkeypatch):
    lens = Face(np.array([118.0, 92, 138, 116]), np.array(LANDMARKS) * 30 + [113, 88], 0.999)
    monkeypatch.setattr(locate, "any_way_up", lambda *args: (0, [lens]))
    hole = mask_of(np.s_[117:170, 90:168]) > 0
    (landmarks,) = locate.faces_under(plain_fill(portrait(), hole), hole, None)
    assert frame_of(landmarks).side > 110


def test_a_cut_out_keeps_its_transparency():
    alpha = mask_of(np.s_[20:240, 30:230])
    edit = inpaint.fill_photo(io.Photo(portrait(), alpha=alpha), mask_of(BOXES["M3"]))
    assert np.abs(edit.photo.alpha.astype(int) - alpha).max() <= 2


def test_a_grey_face_stays_grey():
    grey = portrait()[..., 1:2].repeat(3, axis=2)
    assert np.ptp(inpaint.fill(grey, mask_of(BOXES["M4"])), axis=-1).max() == 0


@pytest.mark.parametrize("picture", [data.rocket, data.brick, data.coffee])
def test_a_hole_on_no_face_is_filled_plainly_and_the_user_is_told(picture):
    photo, mask = np.array(Image.fromarray(picture()).convert("RGB"))[100:356, 100:356], mask_of(BOXES["M4"])
    with pytest.warns(UserWarning, match="no face was found at the hole"):
        filled = inpaint.fill(np.where(mask[..., None], np.uint8([0, 255, 0]), photo), mask)
    assert np.abs(filled[mask > 0].mean(axis=0) - photo[mask > 0].mean(axis=0)).max() < 50


def test_a_hole_that_runs_past_the_face_is_filled_to_its_end():
    mask = mask_of(np.s_[92:112])
    with pytest.warns(UserWarning, match="of the hole lies beyond"):
        filled = inpaint.fill(np.where(mask[..., None], np.uint8([0, 255, 0]), portrait()), mask)
    assert (filled[..., 1].astype(int) - filled[..., 0]).max() < 60


def test_a_region_needs_no_mask():
    photo = portrait()
    rows, columns = np.nonzero((inpaint.fill(photo, region="eyes") != photo).any(axis=-1))
    np.testing.assert_allclose([rows.min(), rows.max(), columns.min(), columns.max()], [80, 114, 93, 165], atol=7)
    for top, left, side in ((60, 75, 110), (20, 30, 200)):
        face = photo[top : top + side, left : left + side]
        changed = (inpaint.fill(face, region="mouth", aligned=True) != face).any(axis=-1)
        np.testing.assert_allclose(np.mean(np.nonzero(changed), axis=1), [142 - top, 128 - left], atol=6)


def test_the_plain_fill_carries_the_edge_inwards():
    ramp = np.broadcast_to(np.arange(256, dtype=np.uint8)[:, None], (256, 256, 3)).copy()
    hole = mask_of(np.s_[60:200, 90:170]) > 0
    assert np.abs(plain_fill(ramp * ~hole[..., None], hole).astype(int) - ramp).max() < 30


def test_mistakes_are_named():
    mask = mask_of(BOXES["M3"])
    for arguments, message in [
        ({}, "nothing is erased"),
        ({"mask": mask, "region": "eyes"}, "only one"),
        ({"mask": mask, "face": 1}, "whose --region"),
        ({"box": (5, 5, 9)}, "four whole numbers"),
        ({"region": "ears"}, "choose from brows"),
        ({"mask": mask[:200]}, "the mask is 256×200"),
    ]:
        with pytest.raises(InputError, match=message):
            inpaint.fill(portrait(), **arguments)
    with pytest.raises(NoFaceError, match="--aligned"):
        inpaint.fill(np.zeros_like(portrait()), region="eyes")


def test_each_seed_gives_another_fill_and_always_the_same_one():
    first, second, again = (inpaint.fill(portrait(), region="face", seed=seed)[BOXES["M4"]] for seed in (0, 1, 1))
    assert 15 < psnr(first, second) < 35
    assert np.array_equal(second, again)


def test_a_fill_is_as_sharp_or_as_grainy_as_its_photo():
    def energy(photo):
        filled = inpaint.fill(photo, mask_of(BOXES["M3"], 512))[170:262, 194:322, 1].astype(float)
        return np.mean(np.diff(filled, 2, axis=0) ** 2)

    large = shrunk(portrait(), 512)
    grainy = np.random.default_rng(0).normal(large, 6).clip(0, 255).astype(np.uint8)
    assert 1.5 * energy(cv2.GaussianBlur(large, (0, 0), 3)) < energy(large) < energy(grainy) / 1.5


def test_a_face_with_no_glasses_is_left_alone_and_reported():
    edit = inpaint.fill_photo(portrait(), region="glasses")
    assert (edit.untouched, edit.note) == (1, "no glasses were found on 1")
    assert np.array_equal(edit.photo.pixels, portrait())
