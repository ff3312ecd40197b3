"""The tab that fills in what is painted over."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import cv2
import gradio as gr
import numpy as np
from PIL import Image

from tf_faces.app import examples
from tf_faces.app.panel import Panel, Updates, Values
from tf_faces.app.workspace import Job, Workspace
from tf_faces.errors import InputError
from tf_faces.inpaint.apply import fill_photo

_REGIONS = ("glasses", "eyes", "nose", "mouth", "face")


class InpaintTab(Panel):
    name = "Inpaint"
    columns = 3, 2

    def lay_out(self) -> None:
        self.canvas = gr.ImageEditor(
            label="Paint here",
            placeholder="Choose a photo first.",
            sources=(),
            transforms=(),
            layers=False,
            buttons=["fullscreen"],
            brush=gr.Brush("auto", ["#ff2d95"], color_mode="fixed"),
            format="png",
            height=560,
            elem_classes="canvas",
        )
        with gr.Row():
            self.fill_button, self.again_button = gr.Button("Fill", variant="primary"), gr.Button("Another try")
        with gr.Row():
            self.region_buttons = {
                name: gr.Button(f"No {name}" if name == "glasses" else f"New {name}", size="sm", min_width=70)
                for name in _REGIONS
            }
        self.mask_file = gr.File(
            label="Your strokes, as the command's mask", interactive=False, visible=False, elem_classes="mask-file"
        )

    @property
    def changing(self) -> Sequence[Any]:
        return [self.canvas, self.mask_file]

    def connect(self) -> None:
        self.on([self.fill_button.click], self._fill_strokes, self.canvas)
        self.on([self.again_button.click], self._try_again)
        for name, button in self.region_buttons.items():
            self.on([button.click], partial(self._fill_region, name))

    def example(self) -> np.ndarray:
        return examples.portrait()

    def opened(self, work: Workspace, values: Values) -> Iterator[Updates]:
        picture: dict[str, Any] = {"background": work.preview(self.photo_of(work)), "layers": [], "composite": None}
        yield {self.canvas: picture, self.mask_file: gr.File(None, visible=False)} | self.note(
            "Paint over what should go and press Fill, or choose a part of the face."
        )

    def job(self, work: Workspace, values: Values) -> Job:
        if work.job is None:
            raise InputError("Press Fill, or choose a part of the face, first.")
        return work.job

    def _fill_region(self, name: str, work: Workspace, values: Values) -> Iterator[Updates]:
        work.seed = 0
        yield {self.mask_file: gr.File(None, visible=False)}
        yield from self.edit(work, values, Job(partial(fill_photo, region=name), ["inpaint", "--region", name]))

    def _fill_strokes(self, work: Workspace, values: Values) -> Iterator[Updates]:
        photo, layers = self.photo_of(work), (values[self.canvas] or {}).get("layers") or ()
        if not any(layer[..., 3].any() for layer in layers):
            raise InputError("Paint over something first.")
        strokes = np.maximum.reduce([layer[..., 3] for layer in layers])
        hole = cv2.resize(strokes, photo.pixels.shape[1::-1]) > 64
        work.seed = 0
        yield from self.edit(work, values, Job(partial(fill_photo, mask=hole), ["inpaint", "--mask", "mask.png"]))
        Image.fromarray(hole).save(file := work.new_folder() / "mask.png")
        yield {self.mask_file: gr.File(str(file), visible=True)}

    def _try_again(self, work: Workspace, values: Values) -> Iterator[Updates]:
        last = self.job(work, values)
        work.seed += 1
        yield from self.edit(
            work, values, Job(partial(last.editor, seed=work.seed), [*last.command[:3], "--seed", work.seed])
        )
