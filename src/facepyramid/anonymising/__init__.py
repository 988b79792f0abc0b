"""Making the faces in pictures and video unrecognisable."""
