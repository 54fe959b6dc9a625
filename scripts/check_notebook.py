"""Run docs/notebook.ipynb in a real kernel. With --write, save its outputs.

Needs ipykernel and nbclient.
"""

import os
import sys
import tempfile
from pathlib import Path

import nbformat
from nbclient import NotebookClient

ROOT = Path(__file__).parents[1]
NOTEBOOK = ROOT / "docs" / "notebook.ipynb"

if __name__ == "__main__":
    os.environ["PYTHONPATH"] = os.pathsep.join([str(ROOT / "src"), *sys.path[1:]])
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    with tempfile.TemporaryDirectory() as folder:
        NotebookClient(notebook, kernel_name="python3", record_timing=False).execute(cwd=folder)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    shown = [output.get("data", {}) for output in outputs]
    assert any("Peak at" in (page := one.get("text/html", "")) and "<img" in page for one in shown)
    assert any("image/png" in one for one in shown), "a figure was not displayed"
    assert any("% |" in output.get("text", "") for output in outputs), "there was no bar"
    assert not [output for output in outputs if output.get("name") == "stderr"], "see the warnings"
    if "--write" in sys.argv:
        for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
            cell.outputs = [one for one in cell.outputs if not one.get("text", "").startswith("\r")]
        nbformat.write(notebook, NOTEBOOK)
