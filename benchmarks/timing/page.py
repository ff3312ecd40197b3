"""The page of `tf-faces app`, in a real Chromium on the same cores."""

import statistics
import sys
from pathlib import Path

from PIL import Image

from timing.inputs import astronauts
from timing.measure import show

# In the page itself, so that the driver's own delays do not count.
_WATCH = """() => {
  const send = window.fetch;
  window.fetch = async (...request) => {
    const reply = await send(...request);
    if (/gradio_api\\/upload\\?/.test(request[0])) window.began = performance.now();
    return reply;
  };
  document.addEventListener("keydown", () => (window.began = performance.now()), true);
  document.addEventListener("load", (event) => {
    if (event.target.src?.endsWith("preview.jpg")) window.shown = performance.now();
  }, true);
}"""


def page(data: Path, scratch: Path) -> None:
    sys.path.append(str(Path(__file__).parents[2]))
    from tests.app.browser import app, chromium, tab, upload

    Image.fromarray(astronauts(4000, 3000)).save(photo := scratch / "photo.jpg", quality=90)
    with app(scratch) as address, chromium() as browser:
        window = browser.new_page()
        window.goto(address)
        window.evaluate(_WATCH)

        def took() -> float:
            window.wait_for_function("window.shown > window.began", polling=500)
            window.wait_for_timeout(1500)  # For the second picture, and the file.
            return window.evaluate("[(window.shown - window.began) / 1000, (window.shown = 0)][0]")

        for name, slider in (("Restore", "Detail"), ("Age", "Age")):
            panel = tab(window, name)
            window.wait_for_timeout(3000)
            upload(panel, photo)
            first, moves = took(), []
            for _ in range(5):
                panel.get_by_label(f"range slider for {slider}").press("ArrowLeft")
                moves.append(took())
            show(f"{name} tab, 12 MP", f"first result {first:.2f} s; a moved slider {statistics.median(moves):.2f} s")
