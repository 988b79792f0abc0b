"""Faces through time: the face list, the motion filter, appearance and shot detection."""
