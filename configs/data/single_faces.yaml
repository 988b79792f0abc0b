_target_: facepyramid.data.single_faces.SingleFaces
root: ???  # BioID's folder or zip, or another labelled set
held_out: 0  # BioID training pictures to validate on; with 0, validation shows the test split
cache: ~/.cache/facepyramid
colour: false
