# One Slurm job for each run of a sweep. It needs the package's `slurm` extra.
defaults:
  - submitit_slurm

timeout_min: 240
nodes: ${oc.select:trainer.num_nodes,1}
tasks_per_node: ${trainer.devices}
gpus_per_node: ${trainer.devices}
cpus_per_task: 8
mem_gb: 16
max_num_timeout: 10  # A job that runs out of time is queued again, and resumes.
