# The sets that `make labels` writes.
root: ???
cache: ~/.cache/facepyramid  # decoded pictures; safe to delete
backgrounds: backgrounds
faces:
  wider: {share: 0.18, complete: true}
  coco: {share: 0.07, complete: true}
  crowds: {share: 0.17, complete: true}
  sports: {share: 0.05, complete: true}
  actions: {share: 0.06, complete: true}
  flickr: {share: 0.02, complete: true}
  flickr_small: {share: 0.035, complete: true}
  mafa: {share: 0.035, complete: true}
  masks: {share: 0.025, complete: true}
  news: {share: 0.19, complete: true}
  caltech: {share: 0.04, complete: true}
  cuhk: {share: 0.03, complete: true}
  aflw: {share: 0.015, complete: true}
  celebahq: {share: 0.01, complete: true}
  ciplab: {share: 0.01, complete: true}
  mebeauty: {share: 0.015, complete: true}
  helen: {share: 0.01, complete: true}
  london: {share: 0.012, complete: true}
  pointing04: {share: 0.025, complete: true}
  drivers: {share: 0.01, complete: true}
  imagenet: {share: 0.002, complete: true}
  bsds: {share: 0.002, complete: true}
  flowers: {share: 0.0001, complete: true}
  hands: {share: 0.0001, complete: true}
