# @package _global_
# The grey control for behnke_colour. data.root is the folder with cuhk's faces.csv.
defaults:
  - behnke_augmented

steps: 3000
steps_per_epoch: 3000
val_batches: 60
val_examples:  # cuhk's faces are centred, so validation moves them too.
  augmentation: {shift: 20}
