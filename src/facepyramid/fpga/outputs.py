"""What the columns of the learned likelihood's output mean, for tensors and lists alike.

Lengths are eye distances in the patch's frame.
"""

MISALIGNMENT = slice(0, 4)  # z: the `Offset` from the patch's pose to the face's
LOG_SIGMA = 4  # ln of z's standard error
FACE_LOGIT = 5
LANDMARKS = slice(6, 16)  # x, y of the five landmarks, less the mean face's
COUNT = 16
