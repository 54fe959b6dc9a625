"""Check the config and plan its steps, before any job runs."""


import sys
from pathlib import Path

SOURCE = Path(str(workflow.current_basedir)).resolve().parents[1] / "src"
sys.path.insert(0, str(SOURCE))

from redescent.errors import InputError
from redescent.plan.planner import make_plan

try:
    PLAN = make_plan(config)
except InputError as error:
    sys.exit(f"Error in the config:\n{error}")

RESULTS = PLAN.results.as_posix()
