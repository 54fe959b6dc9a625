# Check the config and plan its steps, before any job runs.

import gc
import sys
from contextlib import suppress
from pathlib import Path

gc.freeze()  # else collections over Snakemake's own objects slow the planning
SOURCE = Path(str(workflow.current_basedir)).resolve().parents[1] / "src"
if (SOURCE / "redescent").is_dir():
    sys.path.insert(0, str(SOURCE))
else:
    # Jobs get the installed package alone: its neighbours would shadow a conda environment's.
    import redescent

    PACKAGE = Path(redescent.__file__).parent
    SOURCE = Path(".snakemake/packages", *PACKAGE.parts[1:-1]).absolute()
    SOURCE.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError):
        (SOURCE / "redescent").symlink_to(PACKAGE)

from redescent.config.files import check
from redescent.errors import InputError
from redescent.plan.planner import make_plan

try:
    check(workflow.configfiles)
    PLAN = make_plan(config)
except InputError as error:
    sys.exit(f"Error in the config:\n{error}")

RESULTS = PLAN.results.as_posix()
