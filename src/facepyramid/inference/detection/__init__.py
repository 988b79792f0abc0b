"""Faces in one picture: multi-scale search, alignment, scoring, NMS and the eye refiner."""
