"""The tab that ages."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import gradio as gr
import numpy as np

from tf_faces.aging.apply import animate, faces_in, reage_photo
from tf_faces.app import examples
from tf_faces.app.panel import Panel, Updates, Values
from tf_faces.app.workspace import Job, Workspace
from tf_faces.errors import InputError
from tf_faces.photos import io


class AgeTab(Panel):
    name = "Age"

    def lay_out(self) -> None:
        self.age = gr.Slider(3, 90, 70, step=1, label="Age")
        self.faces = gr.CheckboxGroup(label="Faces, from the left", visible=False)
        with gr.Row():
            self.sheet_button, self.animation_button = gr.Button("A sheet of every age"), gr.Button("An animation")
        self.controls = self.age, self.faces

    @property
    def changing(self) -> Sequence[Any]:
        return [self.faces]

    def connect(self) -> None:
        self.on([self.age.change, self.faces.input], self.edit)
        self.on([self.sheet_button.click], partial(self._hand_out, False))
        self.on([self.animation_button.click], partial(self._hand_out, True))

    def example(self) -> np.ndarray:
        return examples.portrait()

    def opened(self, work: Workspace, values: Values) -> Iterator[Updates]:
        yield {self.faces: gr.CheckboxGroup([], value=[], visible=False)}  # In case there is no face.
        numbers = list(range(1, len(faces_in(self.photo_of(work))) + 1))
        yield {self.faces: gr.CheckboxGroup(numbers, value=numbers, visible=len(numbers) > 1)}
        yield from self.edit(work, values | {self.faces: numbers})

    def _chosen(self, work: Workspace, values: Values) -> tuple[list[int] | None, list[object]]:
        """The faces' numbers, or None for all, and their flags."""
        numbers = sorted(values[self.faces] or ())
        count = len(faces_in(self.photo_of(work)))
        if count == 1 or len(numbers) == count:
            return None, []
        if not numbers:
            raise InputError("Tick at least one face.")
        return numbers, [word for number in numbers for word in ("--face", number)]

    def job(self, work: Workspace, values: Values) -> Job:
        (face, flags), age = self._chosen(work, values), values[self.age]
        return Job(partial(reage_photo, age=age, face=face), ["age", "--to", age, *flags])

    def _hand_out(self, animated: bool, work: Workspace, values: Values) -> Iterator[Updates]:
        """The sheet or the animation, as a file."""
        face, flags = self._chosen(work, values)
        editor = partial(animate if animated else reage_photo, face=face)
        photo, name = self.photo_of(work), work.files[0].name
        out = io.writable(Path(f"ages-{name}{'.webp' * animated}")).name
        file = work.write(editor(photo).photo, out)
        command = Job(editor, ["age", *["--animate"] * animated, *flags]).as_command(name, out)
        ready = self.note(f"The {'animation' if animated else 'sheet'} is ready to download.")
        yield ready | {self.download: str(file)} | self.showing(command)
