root: ???  # the folder that holds the sets below
cache: ~/.cache/facepyramid  # decoded pictures; safe to delete
backgrounds: backgrounds
faces:  # see facepyramid.data.datasets.corpus.FaceSet
  cuhk: {share: 0.36, turned: 0.1}
  aflw: {share: 0.17, turned: 0.05, precision: 0.5, shift: [-1.6, -0.8]}
  caltech: {share: 0.29, turned: 0.03, precision: 0.4}
