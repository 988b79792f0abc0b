root: ???  # one labelled set
cache: ~/.cache/facepyramid  # decoded pictures; safe to delete
backgrounds: null  # a folder of pictures with no face, inside root or absolute
faces:
  .: {share: 1.0}
