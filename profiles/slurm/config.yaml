# ./run --profile profiles/slurm. Snakemake adds profiles/default. See docs/clusters.md.
executor: slurm
jobs: 200
local-cores: 2
latency-wait: 60
retries: 2                          # each with twice the memory and time, and from its checkpoint
slurm-status-command: squeue        # works with or without accounting
slurm-init-seconds-before-status-checks: 10

# Short blocks go 32 to a job, which trains 4 at a time.
group-components: {short: 32}
resources: {slots: 4}
set-resource-scopes: {slots: local}

# An output exists only once it is whole. So keep it when another block of its job fails, and when
# it was finished after Snakemake was killed. Snakemake has then recorded no checksums of its inputs.
keep-incomplete: true
ignore-incomplete: true
max-checksum-file-size: 0

# Without these, jobs go to the default partition and account.
# default-resources: {slurm_account: my_project}
# set-resources:
#   train_block: {slurm_partition: cpu}
#   train_block_on_gpu: {slurm_partition: gpu, gpu_model: a100}
