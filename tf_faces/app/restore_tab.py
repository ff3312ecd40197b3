"""The tab that restores."""

from functools import partial

import gradio as gr
import numpy as np

from tf_faces.app import examples
from tf_faces.app.panel import Panel, Values
from tf_faces.app.workspace import Job, Workspace
from tf_faces.fsr.apply import DEFAULT_DETAIL, restore_photo

_AUTOMATIC = "automatic"


class RestoreTab(Panel):
    name = "Restore"

    def lay_out(self) -> None:
        self.detail = gr.Slider(
            0, 1, DEFAULT_DETAIL, step=0.05, label="Detail", info="0 is most faithful, 1 most lifelike."
        )
        self.scale = gr.Radio([_AUTOMATIC, 1, 2, 4], value=_AUTOMATIC, label="Scale")
        self.unfade = gr.Checkbox(label="Correct a faded print")
        self.controls = self.detail, self.scale, self.unfade

    def connect(self) -> None:
        self.on([each.change for each in self.controls], self.edit)

    def example(self) -> np.ndarray:
        return examples.scan()

    def job(self, work: Workspace, values: Values) -> Job:
        detail, scale, unfade = (values[each] for each in self.controls)
        scale = None if scale == _AUTOMATIC else scale
        flags = ["--detail", detail, *["--scale", scale] * bool(scale), *["--unfade"] * unfade]
        return Job(partial(restore_photo, scale=scale, detail=detail, unfade=unfade), ["restore", *flags])
