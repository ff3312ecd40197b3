"""What the four tabs share: taking photos in, running an edit, and showing and handing out its result."""

import html
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, ClassVar

import gradio as gr
import numpy as np

from tf_faces.app import privacy
from tf_faces.app.workspace import Job, Workspace, preview_size
from tf_faces.errors import InputError
from tf_faces.photos import io

Updates = dict[Any, Any]
Values = dict[Any, Any]  # By component.
Action = Callable[[Workspace, Values], Iterator[Updates]]
NOTICE = "These models invent detail. No result is evidence of who someone is, or of how they will look."


class Panel:
    """One tab. A subclass lays out its `controls`, and turns their values into a `job`."""

    name: ClassVar[str]
    subject: ClassVar[str] = "photo"
    columns: ClassVar[tuple[int, int]] = 2, 3  # The widths of the controls and of the result.
    controls: Sequence[Any] = ()

    def __init__(self, root: Path) -> None:
        self.root = root
        self.state = gr.State(None, delete_callback=_discard)
        with gr.Row():
            with gr.Column(scale=self.columns[0]):
                self.upload = gr.File(
                    label=f"Drop, paste or pick a {self.subject}, or many",
                    file_count="multiple",
                    height=130,
                    elem_classes="upload",
                )
                self.example_button = gr.Button("Try an example", size="sm")
                self.message = gr.HTML(_message(""))
                self.lay_out()
            with gr.Column(scale=self.columns[1]):
                self.comparison = gr.ImageSlider(
                    label="Before and after", type="filepath", interactive=False, buttons=["fullscreen"], max_height=640
                )
                gr.Markdown(NOTICE, elem_classes="notice")
                self.download = gr.File(label="Download", interactive=False, elem_classes="result-file")
                self.all_button = gr.Button(visible=False)
                self.command = gr.HTML()
                self.sending = gr.Row()

    def lay_out(self) -> None:
        raise NotImplementedError

    def connect(self) -> None:
        """Say what each of its own controls does."""
        raise NotImplementedError

    def example(self) -> np.ndarray:
        raise NotImplementedError

    def job(self, work: Workspace, values: Values) -> Job:
        raise NotImplementedError

    def opened(self, work: Workspace, values: Values) -> Iterator[Updates]:
        """What follows when a new photo has been read."""
        yield from self.edit(work, values)

    def on(self, triggers: Sequence[Any], action: Action, *more: Any, **options: Any) -> Any:
        """Run an action, with the values of the controls and of `more`. A mistake becomes a message."""

        def handler(values: Values, request: gr.Request) -> Iterator[Updates]:
            if (work := values[self.state]) is None:
                work = Workspace(Path(tempfile.mkdtemp(dir=self.root)))
                privacy.entrust(work.folder, dict(request.cookies).get(privacy.COOKIE, ""))
            try:
                for updates in action(work, values):
                    yield {self.state: work} | updates
            except (InputError, MemoryError) as error:
                problem = self._plainly(str(error) or "out of memory; try a smaller photo")
                yield {self.state: work, self.message: _message(problem, "problem")}

        shown = self.message, self.comparison, self.download, self.all_button, self.command, self.upload
        return gr.on(
            triggers,
            handler,
            {self.state, *self.controls, *more},
            {self.state, *shown, *self.changing},
            api_visibility="private",
            trigger_mode="always_last",
            concurrency_id=self.name,  # So that two edits never race for one workspace.
            **{"show_progress": "minimal", "show_progress_on": self.comparison} | options,
        )

    @property
    def changing(self) -> Sequence[Any]:
        """Its own components that an action may update."""
        return ()

    def connect_all(self) -> None:
        self.on([self.upload.upload], self._take_upload, self.upload)
        self.on([self.example_button.click], self._take_example)
        self.on([self.all_button.click], self._edit_all)
        self.connect()

    def open(self, work: Workspace, values: Values, files: Sequence[Path]) -> Iterator[Updates]:
        work.open(files)
        count = len(files)
        everything = gr.Button(f"Do all {count} this way, as a zip", visible=count > 1)
        yield {self.all_button: everything, self.download: None, self.command: "", self.comparison: None}
        yield from self.opened(work, values)

    def edit(self, work: Workspace, values: Values, job: Job | None = None) -> Iterator[Updates]:
        """The picture comes first, since writing the file at full size takes longer."""
        photo, job = self.photo_of(work), job or self.job(work, values)
        edit = job.editor(photo)
        size = preview_size(edit.photo)
        pair = work.preview(photo, size), work.preview(edit.photo, size)
        name = work.files[0].name
        out = io.writable(Path(f"{self.name.lower()}-{name}")).name
        told = self.note(f"{name}: {edit.summary}") | self.showing(job.as_command(name, out))
        yield {self.comparison: pair, self.download: None} | told
        work.job = job
        yield {self.download: str(work.write(edit.photo, out))}

    def photo_of(self, work: Workspace) -> io.Photo:
        if work.photo is None:
            raise InputError(f"Choose a {self.subject} first.")
        return work.photo

    def showing(self, command: str) -> Updates:
        return {self.command: f'<p>The same from a terminal:</p><code class="command">{html.escape(command)}</code>'}

    def note(self, text: str) -> Updates:
        return {self.message: _message(text)}

    def _take_upload(self, work: Workspace, values: Values) -> Iterator[Updates]:
        yield {self.upload: None}  # Empty again, and so ready for the next drop.
        if files := [Path(file) for file in values[self.upload] or ()]:
            yield from self.open(work, values, files)

    def _take_example(self, work: Workspace, values: Values) -> Iterator[Updates]:
        file = work.new_folder() / "example.png"
        io.write(io.Photo(self.example()), file)
        yield from self.open(work, values, [file])

    def take_result(self, source: "Panel") -> Action:
        def take(work: Workspace, values: Values) -> Iterator[Updates]:
            other = values[source.state]
            if other is None or other.result is None:
                raise InputError(f"{source.name} has no result to send yet.")
            file = Path(shutil.copy(other.result, work.new_folder()))
            yield from self.open(work, values, [file])
            if work.result is None:  # Until the next edit, the work so far can still be saved or sent on.
                work.result = file
                yield {self.download: str(file)}

        return take

    def _edit_all(self, work: Workspace, values: Values) -> Iterator[Updates]:
        job = self.job(work, values)
        failures: list[str] = []
        for done, failure in enumerate(work.write_all(job), 1):
            failures += [self._plainly(failure)] if failure else []
            yield self.note(f"{done} of {len(work.files)} files…")
        lines = [f"{len(work.files) - len(failures)} of {len(work.files)} are in the zip.", *failures]
        told = _message("\n".join(lines), "problem" if failures else "")
        yield {self.download: str(work.archive), self.message: told} | self.showing(job.as_command("photos", "results"))

    def _plainly(self, text: str) -> str:
        """Without the folders in which the page keeps its copies, or advice on flags that it does not have."""
        text = re.sub(rf"{re.escape(str(self.root))}(?:[/\\][^/\\\s]+)*[/\\]", "", text)
        return re.sub(r"; pass --aligned.*", "; try a photo in which the face is larger, or has room round it", text)


def _message(text: str, kind: str = "") -> str:
    return f'<p role="status" class="message {kind}">{html.escape(text)}</p>'


def _discard(work: Workspace | None) -> None:
    if work is not None:
        shutil.rmtree(work.folder, ignore_errors=True)
