"""Each notebook's cells run here in a tiny mode: its parameters are overridden, and nothing may be downloaded."""

import ast
import json
import re
from pathlib import Path

import pytest
from IPython.display import Image

from tf_faces.cli.tasks import TASKS
from tf_faces.datasets import samples
from tf_faces.priors import published

FOLDER = Path(__file__).parents[1] / "notebooks"
TINY = {"EPOCHS": 1, "STEPS": 1, "BATCH": 4}


def cells(name, kind):
    stored = json.loads((FOLDER / f"{name}.ipynb").read_text(encoding="utf-8"))["cells"]
    return [cell | {"source": "".join(cell["source"])} for cell in stored if cell["cell_type"] == kind]


def run(source, names):
    """The value of the last line, as Jupyter would show it."""
    *statements, last = body = ast.parse(source).body
    exec(compile(ast.Module(statements if isinstance(last, ast.Expr) else body, []), "cell", "exec"), names)
    return eval(compile(ast.Expression(last.value), "cell", "eval"), names) if isinstance(last, ast.Expr) else None


@pytest.mark.parametrize("name", TASKS)
def test_it_runs_and_draws_where_its_stored_outputs_do(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(published, "download", lambda *_: pytest.fail("a notebook may not download"))
    monkeypatch.setattr(samples, "_VIEWS", 8)
    names = {}
    for cell in cells(name, "code"):
        stored = [kind for output in cell["outputs"] for kind in output.get("data", ()) if kind.startswith("image")]
        assert isinstance(run(cell["source"], names), Image) == bool(stored), cell["source"]
        if "parameters" in cell["metadata"].get("tags", ()):
            names |= TINY
    assert names["model"].step.numpy() == 1
    assert (tmp_path / "serving" / name / "1/saved_model.pb").exists()


@pytest.mark.parametrize("name", TASKS)
def test_it_was_stored_after_one_run_from_the_top_and_defines_no_logic(name):
    code = cells(name, "code")
    assert [cell["execution_count"] for cell in code] == list(range(1, len(code) + 1))
    assert not [output for cell in code for output in cell["outputs"] if output["output_type"] == "error"]
    statements = {type(each) for cell in code for each in ast.parse(cell["source"]).body}
    assert statements <= {ast.Import, ast.ImportFrom, ast.Assign, ast.Expr}


@pytest.mark.parametrize("name", TASKS)
def test_its_links_lead_to_files(name):
    links = [link for cell in cells(name, "markdown") for link in re.findall(r"\]\(([^)#]+)", cell["source"])]
    assert links
    assert [link for link in links if not (FOLDER / link).exists()] == []
