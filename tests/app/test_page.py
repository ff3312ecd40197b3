import re
import shlex
import zipfile
from io import BytesIO
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pytest
from PIL import Image, ImageCms
from playwright.sync_api import expect

from tests.app.browser import CHROMIUM, app, chromium, tab, upload
from tests.support import portrait, shrunk
from tf_faces.app import examples
from tf_faces.cli.main import main
from tf_faces.photos import io

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on the PATH")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("server")
    with app(scratch) as address:
        yield address
        assert list(scratch.rglob("*.jpg"))
    assert [file for file in scratch.rglob("*") if file.is_file()] == []


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser, address, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with browser.new_context(viewport={"width": 1100, "height": 1000}) as context:
        requested = []
        context.on("request", lambda request: requested.append(request.url))
        page = context.new_page()
        page.goto(address)
        yield page
        assert [url for url in requested if not url.startswith((address, "blob:", "data:"))] == []


def press(panel, name):
    panel.get_by_role("button", name=name, exact=True).click()


def paint(panel):
    """A short stroke from the middle of the canvas to the right."""
    page = panel.page
    panel.locator("canvas").first.scroll_into_view_if_needed()
    box = panel.locator("canvas").first.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    for _ in range(20):  # The canvas takes no strokes until its picture has loaded.
        page.mouse.move(x, y)
        page.mouse.down()
        page.mouse.move(x + 40, y, steps=3)
        page.mouse.up()
        if panel.locator(".canvas").get_by_role("button", name="Undo").is_enabled():
            break


def fetched(panel, name, box=".result-file"):
    link = panel.locator(f"{box} a[download]")
    expect(link).to_have_attribute("download", name)
    return panel.page.request.get(link.get_attribute("href")).body()


def by_the_command(panel, flags):
    """The result of the command that the tab shows, once that has these flags."""
    box = panel.locator(".command")
    expect(box).to_contain_text(flags)
    _, *arguments = shlex.split(box.inner_text())
    assert main(arguments) == 0
    return Image.open(arguments[-1])


def test_a_phones_photo_is_restored_as_the_command_would_and_stays_its_visitors_own(page, browser, address):
    name, exif = "grandma 1.jpg", Image.Exif()
    exif.update({0x0112: 6, 0x8298: "NASA"})
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    Image.fromarray(np.rot90(shrunk(portrait()[:, 30:222], 60, 80))).save(name, exif=exif, icc_profile=profile)
    panel = tab(page, "Restore")
    upload(panel, name)
    expect(panel.get_by_role("status")).to_contain_text("1 face")
    expect(panel.get_by_text("No result is evidence")).to_be_visible()
    panel.get_by_label("range slider for Detail").press("Home")
    expected, got = by_the_command(panel, "--detail 0 -o"), Image.open(BytesIO(fetched(panel, f"restore-{name}")))
    assert (got.size, got.format, got.info["icc_profile"], got.getexif()[0x8298]) == (
        (240, 320),
        "JPEG",
        profile,
        "NASA",
    )
    np.testing.assert_array_equal(got, expected)

    link = panel.locator(".result-file a[download]").get_attribute("href")
    with browser.new_context() as stranger:
        stranger.request.get(address)
        assert stranger.request.get(link).status == 403
    assert page.request.get(f"{address}gradio_api/file={quote(str(Path(name).resolve()))}").status == 403
    assert page.request.get(link, headers={"Host": "example.test"}).status == 403


def test_faces_are_chosen_and_two_tabs_keep_their_own_photos(page, address):
    Image.fromarray(np.hstack([portrait(), portrait()])).save("pair.png")
    panel = tab(page, "Age")
    upload(panel, "pair.png")
    expect(panel.get_by_role("status")).to_have_text("pair.png: 2 faces")
    with page.context.new_page() as other:
        other.goto(address)
        press(tab(other, "Age"), "Try an example")
        expect(other.locator("#age").get_by_role("status")).to_have_text("example.png: 1 face")
    panel.get_by_role("checkbox", name="1").uncheck()
    expected = by_the_command(panel, "--face 2")
    assert np.array_equal(Image.open(BytesIO(fetched(panel, "age-pair.png"))), expected)
    assert np.array_equal(np.asarray(expected)[:, :200], portrait()[:, :200])
    press(panel, "Send to Restore")
    expect(page.locator("#restore").get_by_role("status")).to_contain_text("age-pair.png")
    press(tab(page, "Age"), "An animation")
    assert Image.open(BytesIO(fetched(panel, "ages-pair.png.webp"))).n_frames > 20


def test_paint_lands_where_it_was_put_and_survives_a_bad_file(page):
    io.write(io.Photo(shrunk(portrait()[:192], 2000, 1500)), "phone.heic")
    Path("notes.jpg").write_text("no picture")
    panel = tab(page, "Inpaint")
    upload(panel, "phone.heic")
    expect(panel.get_by_role("status")).to_contain_text("Paint over")
    expect(panel.get_by_role("button", name="Erase")).to_be_visible()
    paint(panel)
    upload(panel, "notes.jpg")
    expect(panel.get_by_role("status")).to_have_text("notes.jpg: not a photo that can be read; save it as JPEG or PNG")
    press(panel, "Fill")
    Path("mask.png").write_bytes(fetched(panel, "mask.png", ".mask-file"))
    rows, columns = np.nonzero(np.asarray(Image.open("mask.png")))
    assert (rows.mean(), columns.min() + np.ptp(rows) / 2) == pytest.approx((750, 1000), abs=90)
    assert np.ptp(columns) > np.ptp(rows) + 100
    press(panel, "Another try")
    expected = by_the_command(panel, "--mask mask.png --seed 1")
    assert np.array_equal(Image.open(BytesIO(fetched(panel, "inpaint-phone.heic"))), expected)


def test_drawings_come_as_a_zip_on_a_phone(page):
    page.set_viewport_size({"width": 380, "height": 800})
    for name, pixels in (
        ("a.png", examples.drawing()),
        ("b.png", examples.drawing()[:, ::-1]),
        ("blank.png", np.full((99, 99, 3), 255, np.uint8)),
    ):
        Image.fromarray(pixels).save(name)
    panel = tab(page, "Sketch")
    upload(panel, "a.png", "b.png", "blank.png")
    fetched(panel, "sketch-a.png")
    panel.get_by_label("Who is it?").fill("blond hair, <i>zzz ${1+1} {{it's}}")
    panel.get_by_label("Who is it?").press("Enter")
    expect(panel.get_by_label("Understood as")).to_have_value(re.compile("blond hair .*not know.*zzz"))
    expected = by_the_command(panel, "<i>zzz ${1+1} {{it")
    press(panel, "Do all 3 this way, as a zip")
    with zipfile.ZipFile(BytesIO(fetched(panel, "results.zip"))) as archive:
        assert archive.namelist() == ["a.png", "b.png"]
        assert np.array_equal(Image.open(archive.open("a.png")), expected)
    expect(panel.get_by_role("status")).to_contain_text("blank.png: no drawing was found")
    assert page.evaluate("document.documentElement.scrollWidth") <= 380


def test_the_pad_takes_strokes_at_once(page):
    panel = tab(page, "Sketch")
    panel.get_by_role("button", name="Or draw a head here").click()
    paint(panel)
    press(panel, "Colour my drawing")
    assert Image.open(BytesIO(fetched(panel, "sketch-drawing.png"))).size == (512, 512)
