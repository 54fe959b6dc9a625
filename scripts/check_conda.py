"""Check `--sdm conda`, which needs `conda`: .venv/bin/python scripts/check_conda.py [CONFIG]"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import xarray as xr

ROOT = Path(__file__).parents[1]

if __name__ == "__main__":
    config = Path(sys.argv[1]).resolve() if sys.argv[1:] else ROOT / "config/quick.yaml"
    with tempfile.TemporaryDirectory() as results:
        options = ["--sdm", "conda", "--configfile", config, "--config", f"results={results}"]
        done = subprocess.run([ROOT / "run", *options], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        files = list(Path(results).rglob("*.nc"))
        pythons = {json.loads(xr.load_dataset(file).versions)["python"] for file in files}
        numbas = {json.loads(xr.load_dataset(file).versions).get("numba") for file in files}
    pinned = (ROOT / "envs/environment.yaml").read_text().split()
    (python,), (numba,) = pythons, numbas - {None}
    assert {f"python={python}", f"numba={numba}"} <= set(pinned), (python, numba)
    print(f"{len(files)} results were made by conda's Python {python}")
