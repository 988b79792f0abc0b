"""Results from the releases before outputs were sealed, which a rerun may still replace.

They are known by their layout, which every line must keep. No later release writes it.
"""

import re
from pathlib import Path

_NUMBER, _TEXT = rb"-?\d+(\.\d+)?(e-\d+)?", rb'"([^"\\]|\\.)*"'
_NUMBERS = rb"\[[][\d., -]*\]"
_COLUMNS = (
    b"id,confidence,right_eye_x,right_eye_y,left_eye_x,left_eye_y,nose_x,nose_y,mouth_right_x,"
    b"mouth_right_y,mouth_left_x,mouth_left_y,box_x,box_y,box_w,box_h,roll\r\n"
)
_CSV_FACE = rb"(,\d*(,-?\d+\.\d+){16}|,{17})\r\n"
_JSON_FACE = (
    rb'\{"right_eye": %(list)b, "left_eye": %(list)b, "landmarks": %(list)b, "box": %(list)b, '
    rb'"roll": %(number)b, "confidence": %(number)b, "id": (null|\d+)\}'
) % {b"list": _NUMBERS, b"number": _NUMBER}
_JSON = (
    rb'\{"format_version": 1, ("image": %b|"index": \d+, "time": %b), "faces": \[(%b(, )?)*\]\}\n'
) % (_TEXT, _NUMBER, _JSON_FACE)
_COCO = (
    rb'\{"id": \d+, "image_id": \d+, "category_id": 1, "keypoints": %(list)b, "num_keypoints": 5, '
    rb'"bbox": %(list)b, "area": [\d.]+, "iscrowd": 0, "score": [\d.]+(, "track_id": \d+)?\},?\n'
    rb'|\{"id": \d+, "file_name": %(text)b, "width": \d+, "height": \d+\},?\n'
    rb'|\], "images": \[\n|\]\}\n'
) % {b"list": _NUMBERS, b"text": _TEXT}
_MOT = rb"\d+,\d+,(\d+\.\d\d,){4}[01]\.\d{4},-1,-1,-1\n"
# The first line, and each of the others.
_LAYOUTS = (
    (b"image," + _COLUMNS, rb'([^,"]*|"([^"]|"")*")' + _CSV_FACE),
    (b"index,time," + _COLUMNS, rb"\d+," + _NUMBER + _CSV_FACE),
    (_JSON, _JSON),
    (rb'\{"info": \{"description": "facepyramid.*"skeleton": \[\]\}\], "annotations": \[\n', _COCO),
    (_MOT, _MOT),
)
_LONGEST_LINE = 2**24


def predates_seals(path: Path) -> bool:
    with path.open("rb") as file:
        first = file.readline(_LONGEST_LINE)
        for opening, line in _LAYOUTS:
            if re.fullmatch(opening, first):
                return all(map(re.compile(line).fullmatch, file))
    return False
