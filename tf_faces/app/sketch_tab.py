"""The tab that colours a drawing."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import gradio as gr
import numpy as np

from tf_faces.app import examples
from tf_faces.app.panel import Panel, Updates, Values
from tf_faces.app.workspace import Job, Workspace
from tf_faces.errors import InputError
from tf_faces.photos import io
from tf_faces.sketch2face.apply import render_photo, understood

_FIRST_TEXT = "a woman with brown hair and light skin"


class SketchTab(Panel):
    name, subject = "Sketch", "drawing"

    def lay_out(self) -> None:
        self.text = gr.Textbox(_FIRST_TEXT, label="Who is it?", max_lines=1, submit_btn="Draw")
        self.words = gr.Textbox(label="Understood as", interactive=False)
        self.on_drawing = gr.Checkbox(True, label="In the drawing's own frame and size")
        with gr.Accordion("Or draw a head here", open=False):
            self.pad = gr.Sketchpad(
                np.full((512, 512, 3), 255, np.uint8),
                label="Draw the hair and pupils too",
                canvas_size=(512, 512),
                layers=False,
                buttons=[],
                brush=gr.Brush(2, ["#202020"], color_mode="fixed"),
                format="png",
                height=480,
                elem_classes="canvas",
            )
            self.pad_button = gr.Button("Colour my drawing", variant="primary")
        self.controls = self.text, self.on_drawing

    @property
    def changing(self) -> Sequence[Any]:
        return [self.words]

    def connect(self) -> None:
        self.on([self.text.submit, self.on_drawing.change], self.edit)
        self.on([self.pad_button.click], self._take_drawing, self.pad)

    def example(self) -> np.ndarray:
        return examples.drawing()

    def job(self, work: Workspace, values: Values) -> Job:
        text, on_drawing = (values[each] for each in self.controls)
        flags = [f"--text={text}", *["--on-drawing"] * on_drawing]
        return Job(partial(render_photo, text=text, on_drawing=on_drawing), ["sketch2face", *flags])

    def edit(self, work: Workspace, values: Values, job: Job | None = None) -> Iterator[Updates]:
        words, notes = understood(values[self.text])
        yield {self.words: (words or "nothing") + "".join(f" ({note})" for note in notes)}
        yield from super().edit(work, values, job)

    def _take_drawing(self, work: Workspace, values: Values) -> Iterator[Updates]:
        drawn = (values[self.pad] or {}).get("composite")
        if drawn is None:
            raise InputError("Draw a head first.")
        alpha = drawn[..., 3] if drawn.shape[2] == 4 else None
        io.write(io.Photo(np.ascontiguousarray(drawn[..., :3]), alpha=alpha), file := work.new_folder() / "drawing.png")
        yield from self.open(work, values, [file])
