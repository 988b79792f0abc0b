defaults:
  - train_schema  # facepyramid.training.config.schema
  - _self_
  - data: public
  - optimizer: muon
  - callbacks: []  # early_stopping, best, or both as a list
  - logger: tensorboard  # or csv, or both
  - experiment: ???

name: ???  # the run's folder under runs/; without it, the experiment's name
seed: 1
steps: ???
steps_per_epoch: 1000  # between validations and checkpoints
val_batches: 40
val_batch_size: ${examples.batch_size}
val_examples: {}  # where they differ from `examples`
start_from: null  # a run, checkpoint or model whose weights this run starts with
signed: true  # a pyramid's weights are put back to their allowed signs after every step
threads: null  # CPU threads; null leaves the choice to torch
workers: 0  # processes that make examples; with 0, they are made on the training device
compile: null  # a mode of torch.compile; on a GPU, reduce-overhead uses CUDA graphs

data:
  _target_: facepyramid.data.datasets.corpus.Corpus

trainer:  # arguments of lightning.Trainer
  accelerator: auto
  devices: 1
  precision: 32-true  # bf16-mixed is faster where the hardware has bfloat16, and slower elsewhere
  log_every_n_steps: 50
  enable_progress_bar: true

callbacks:  # Lightning's; null leaves one out
  boards:
    _target_: facepyramid.training.tensorboard.boards.Boards
  progress_bar:
    _target_: lightning.pytorch.callbacks.TQDMProgressBar
    refresh_rate: 10

hydra:
  callbacks:
    sweep:
      _target_: facepyramid.training.sweep.Sweep
  output_subdir: null  # A run writes .hydra/ itself, once its command is accepted.
  help:
    template: |
      Train one part of a model. Any key of the config may be overridden; --cfg job prints them.

      examples:
        facepyramid train experiment=quickstart
        facepyramid train experiment=eyes data=own data.root=my-faces start_from=default steps=1000
        facepyramid train --multirun experiment=proposer data.root=DATA optimizer=adam,muon

      $APP_CONFIG_GROUPS
  run:
    dir: runs/${oc.select:name,${oc.select:hydra.runtime.choices.experiment,mixed}}
  sweep:
    dir: ${hydra.run.dir}-sweep
    subdir: ${job_folder:${hydra.overrides.task}}
