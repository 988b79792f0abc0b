# Those of the pool's sets whose eyes are large.
root: ???
cache: ~/.cache/facepyramid  # decoded pictures; safe to delete
backgrounds: backgrounds
faces:
  cuhk: {share: 0.3}
  wider: {share: 0.25}
  news: {share: 0.1}
  aflw: {share: 0.07}
  celebahq: {share: 0.06}
  ciplab: {share: 0.06}
  mebeauty: {share: 0.07}
  helen: {share: 0.05}
  london: {share: 0.025}
  pointing04: {share: 0.04}
  drivers: {share: 0.03}
