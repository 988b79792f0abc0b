root: ???  # the folder that holds the sets below
cache: ~/.cache/facepyramid  # decoded pictures; safe to delete
backgrounds: backgrounds
faces:  # see facepyramid.data.corpus.FaceSet
  cuhk: {share: 0.45}
  aflw: {share: 0.2, precision: 0.5, shift: [-1.6, -0.8]}
  caltech: {share: 0.35, precision: 0.4}
