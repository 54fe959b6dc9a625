"""Check `--sdm conda`, which needs `conda`: .venv/bin/python scripts/check_conda.py [CONFIG]"""

import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]

if __name__ == "__main__":
    config = Path(sys.argv[1]).resolve() if sys.argv[1:] else ROOT / "config/quick.yaml"
    with tempfile.TemporaryDirectory() as results:
        options = ["--sdm", "conda", "--configfile", config, "--config", f"results={results}"]
        options += ["--conda-prefix", environments := Path(results, "conda")]
        done = subprocess.run([ROOT / "run", *options], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        assert Path(results, "report.html").exists()
        # Only a job that runs in the environment compiles the kernel there.
        assert any(environments.glob("*/var/numba/**/*.nbc")), "no job ran in conda's environment"
    print("The results were made in conda's environment")
