"""Which split a picture belongs to, by its set's word or else by its name."""

import hashlib
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from facepyramid.data.formats.labels import LabelledPicture

SPLITS = ("train", "val", "test")

_VAL_SHARE = 0.1
_STRETCH = 100  # frames that stay together, since neighbours are nearly the same picture

Assigned = tuple[str | None, "LabelledPicture"]  # with the split that its set gives it, if any


def split_named(name: str) -> str | None:
    """The split that a subset's, a file's or a folder's name has a word for, as `val2017` does."""
    word = re.search(rf"(?<![a-z])({'|'.join(SPLITS)})", name.lower())
    return word[1] if word else None


def of_split(assigned: Sequence[Assigned], split: str | None) -> list["LabelledPicture"]:
    """The pictures of one split, or all. Those that have none are for training, and a set without
    `val` sets a tenth of its training pictures aside as that."""
    if split is None:
        return [picture for _, picture in assigned]
    splits = [own or "train" for own, _ in assigned]
    if "val" not in splits:
        trained = {n: assigned[n][1] for n, own in enumerate(splits) if own == "train"}
        for n in _set_aside(trained):
            splits[n] = "val"
    return [picture for own, (_, picture) in zip(splits, assigned, strict=True) if own == split]


def _set_aside(pictures: dict[int, "LabelledPicture"]) -> set[int]:
    """Each name draws its own lot, so that no picture changes sides as others come or go, or as
    the set is moved or converted. Only a set too small for that has its ends taken."""
    lots = {n: _lot(picture) for n, picture in pictures.items()}
    aside = {n for n, lot in lots.items() if lot < _VAL_SHARE}
    with_faces = sorted((n for n in lots if len(pictures[n].faces)), key=lots.__getitem__)
    return (aside | set(with_faces[:1])) - set(with_faces[-1:])


def _lot(picture: "LabelledPicture") -> float:
    name = f"{picture.path.stem}/{(picture.frame or 0) // _STRETCH}"
    return int.from_bytes(hashlib.sha256(name.encode(errors="replace")).digest()[:4]) / 2**32
