"""How a planned step becomes a file: its digest, its job, and the workflow that schedules it."""
