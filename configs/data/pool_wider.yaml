# Of the pool's sets, only WIDER FACE's train pictures.
root: ???
cache: ~/.cache/facepyramid  # decoded pictures; safe to delete
backgrounds: backgrounds
faces:
  wider: {share: 1, complete: true}
