"""The page: four tabs, and the buttons that send a result from one to another."""

from functools import partial
from pathlib import Path

import gradio as gr

from tf_faces.app.age_tab import AgeTab
from tf_faces.app.inpaint_tab import InpaintTab
from tf_faces.app.panel import Panel
from tf_faces.app.restore_tab import RestoreTab
from tf_faces.app.sketch_tab import SketchTab


def build(root: Path) -> gr.Blocks:
    """`root` is where it keeps uploads and results."""
    with gr.Blocks(analytics_enabled=False, title="tf-faces") as page:
        gr.Markdown("# tf-faces\nYour photos stay on this computer. The page's copies are deleted when it stops.")
        panels: list[Panel] = []
        with gr.Tabs() as tabs:
            for kind in (RestoreTab, AgeTab, InpaintTab, SketchTab):
                with gr.Tab(kind.name, id=kind.name, elem_id=kind.name.lower(), render_children=True):
                    panels.append(kind(root))
        for source in panels:
            source.connect_all()
            for target in panels:
                if target is not source or isinstance(target, InpaintTab):
                    with source.sending:
                        button = gr.Button(
                            "Paint on this" if target is source else f"Send to {target.name}", size="sm", min_width=110
                        )
                    button.click(partial(gr.Tabs, selected=target.name), None, tabs, api_visibility="private")
                    target.on([button.click], target.take_result(source), source.state)
    return page
