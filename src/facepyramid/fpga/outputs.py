"""What the columns of the patch networks' outputs mean, for tensors and plain lists alike."""

# The learned likelihood. Lengths are eye distances in the patch's frame.
MISALIGNMENT = slice(0, 4)  # z: the `Offset` from the patch's pose to the face's
LOG_SIGMA = 4  # ln of z's standard error
FACE_LOGIT = 5
LANDMARKS = slice(6, 16)  # x, y of the five landmarks, less the mean face's
LIKELIHOOD_OUTPUTS = 16

# The eye refiner.
PUPIL = slice(0, 2)  # x, y from the patch's centre
PUPIL_LOG_SIGMA = 2
EYE_OUTPUTS = 3
