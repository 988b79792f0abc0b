"""Time facepyramid beside its peers: one process, one core, the same decoded RGB arrays.

Each contender is called through its public Python interface, warm. The contenders take turns over
the whole set, and the best of the rounds' means is reported, so that a noisy moment hits no one.
"""

import argparse
import itertools
import os
import time
from pathlib import Path

os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})  # before any library starts its threads

import cv2
import mediapipe
import numpy as np

import facepyramid
from facepyramid.data.bioid import read_bioid
from facepyramid.data.labels import read_faces_csv
from facepyramid.media.pictures import read_pixels
from facepyramid.media.video import read_video

ROUNDS = 3
CLIPS = ("david.mpg", "webcam.mp4", "three_people.avi", "no_faces.mp4")


def blazeface():
    return mediapipe.solutions.face_detection.FaceDetection(model_selection=0).process


def face_mesh(faces):
    mesh = mediapipe.solutions.face_mesh.FaceMesh
    return lambda: mesh(max_num_faces=faces, refine_landmarks=True).process


def yunet(path):
    detector = cv2.FaceDetectorYN.create(str(path), "", (320, 320), 0.6)

    def detect(rgb):
        if (shrink := 640 / max(rgb.shape)) < 1:
            rgb = cv2.resize(rgb, None, fx=shrink, fy=shrink)
        detector.setInputSize(rgb.shape[1::-1])
        return detector.detect(cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))

    return lambda: detect


def milliseconds(make, frames):
    call = make()
    call(np.zeros_like(frames[0]))
    start = time.perf_counter()
    for frame in frames:
        call(frame)
    return 1000 * (time.perf_counter() - start) / len(frames)


def compare(job, frames, ours, peer_name, peer):
    rounds = [[milliseconds(make, frames) for make in (ours, peer)] for _ in range(ROUNDS)]
    own, other = np.min(rounds, 0)
    print(f"| {job} | {own:.2f} | {peer_name} | {other:.2f} | {other / own:.1f}× |", flush=True)


def rgb_pictures(labelled):
    return [
        np.dstack([p] * 3) if p.ndim == 2 else p for p in (read_pixels(e.path) for e in labelled)
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="default")
    parser.add_argument("--yunet", type=Path, help="YuNet-n's ONNX file")
    arguments = parser.parse_args()
    data = arguments.data
    cv2.setNumThreads(1)

    def detector(**options):
        return lambda: facepyramid.Detector(model=arguments.model, **options)

    def tracker():
        return facepyramid.Tracker(model=arguments.model).update

    print("| Job | facepyramid, ms | Peer | ms | Speed-up |\n|---|---|---|---|---|")
    bioid = rgb_pictures(read_bioid(data / "bioid"))
    near = detector(min_eye_distance=bioid[0].shape[1] / 16)
    compare("BioID, near", bioid, near, "BlazeFace, short range", blazeface)
    if arguments.yunet:
        cmu = rgb_pictures(read_faces_csv(data / "cmu" / "faces.csv"))
        for name, pictures in (("BioID", bioid), ("cmu", cmu)):
            compare(
                f"{name}, default reach", pictures, detector(), "YuNet-n", yunet(arguments.yunet)
            )
    for name in CLIPS:
        frames = [frame.rgb() for frame in read_video(data / "clips" / name)]
        people = 3 if name.startswith("three") else 1
        compare(f"Tracking `{Path(name).stem}`", frames, tracker, "Face Mesh", face_mesh(people))
    frames = itertools.islice(read_video(data / "clips" / "webcam.mp4"), 200)
    frames = [cv2.resize(frame.rgb()[38:263], (1920, 1080)) for frame in frames]
    compare("Tracking `webcam` at 1080p", frames, tracker, "Face Mesh", face_mesh(1))


if __name__ == "__main__":
    main()
