cores: all
keep-going: true        # one failed job does not cost the others' results
rerun-incomplete: true
show-failed-logs: true
rerun-triggers: mtime   # the ledger sees changed settings and code, and sooner
scheduler: greedy       # the default solves an integer program for each round of jobs
nolock: true            # a run claims its studies with locks that end with it, however it ends
