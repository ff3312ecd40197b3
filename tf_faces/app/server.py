"""Serving the page to this computer alone, from a folder that is deleted when it stops."""

import os
import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from tf_faces.errors import InputError
from tf_faces.runtime import litert

HOST = "127.0.0.1"
_FIRST_NEEDED = (*litert.MTCNN_STAGES, "fsr-large", "cleaner", "ipgan-large", "age-estimator")
_LARGEST_UPLOAD = "700mb"  # A little more than 100 megapixels of 16 bits.


def serve(port: int | None, opens_browser: bool) -> None:
    """Until it is interrupted or terminated, or its terminal is closed."""
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.default_int_handler)
    with suppress(KeyboardInterrupt), serving(port, opens_browser) as address:
        print(
            f"The page is at {address}. Press Ctrl+C to stop it, and to delete its copies of your photos.", flush=True
        )
        while not threading.Event().wait(1):  # An endless wait could not be interrupted on Windows.
            pass


@contextmanager
def serving(port: int | None = None, opens_browser: bool = False) -> Iterator[str]:
    """Yields the page's address."""
    if port:
        try:
            socket.create_server((HOST, port)).close()
        except OSError as error:
            raise InputError(
                f"--port {port}: cannot be used ({os.strerror(error.errno or 0)}); choose another"
            ) from error
    with TemporaryDirectory(prefix="tf-faces-", ignore_cleanup_errors=True) as folder:
        # Gradio reads these as it is imported.
        os.environ.update(GRADIO_TEMP_DIR=folder, GRADIO_ANALYTICS_ENABLED="False", GRADIO_ALLOWED_PATHS="")
        import gradio as gr
        from starlette.middleware import Middleware

        from tf_faces.app.page import build
        from tf_faces.app.privacy import Guard

        for name in _FIRST_NEEDED:  # Now, so that no visitor's first photo waits for them.
            litert.load(name)
        page, here = build(Path(folder)), Path(__file__).parent
        _, address, _ = page.launch(
            server_name=HOST,
            server_port=port,
            share=False,
            inbrowser=opens_browser,
            prevent_thread_lock=True,
            quiet=True,
            ssr_mode=False,
            mcp_server=False,
            run_history=False,
            enable_monitoring=False,
            footer_links=[],
            max_file_size=_LARGEST_UPLOAD,
            app_kwargs={"middleware": [Middleware(Guard)]},
            theme=gr.themes.Default(font=["system-ui", "sans-serif"], font_mono=["ui-monospace", "monospace"]),
            css_paths=here / "page.css",
            head=f"<script>{(here / 'paste.js').read_text()}</script>",
        )
        try:
            yield address
        finally:
            page.close(verbose=False)
