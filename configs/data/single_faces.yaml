_target_: facepyramid.data.single_faces.SingleFaces
root: ???  # BioID's folder or zip, or another labelled set
held_out: 0  # BioID training pictures to validate on; with 0, the test split is logged, as test/
cache: ~/.cache/facepyramid
colour: false
