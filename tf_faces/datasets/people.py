"""Which photos are of the same person: in CelebA, FG-NET, CACD, or a folder with a folder for each."""

import re
from collections import defaultdict
from pathlib import Path

from tf_faces.datasets import celeba
from tf_faces.datasets.ages import NAMING_SCHEMES
from tf_faces.datasets.readers import Example, checked_folder, list_examples
from tf_faces.errors import InputError
from tf_faces.storage.files import PathLike


def list_people(path: PathLike) -> list[list[Example]]:
    """Each person's photos, starting with whoever has most. Of CelebA, only the test partition."""
    folder = checked_folder(path, "all")
    if root := celeba.find_root(folder):
        if not (table := celeba.find_list(root, "identity_celeba")):
            raise InputError(f"{root}: add identity_CelebA.txt, which says who is in each photo")
        identities = {photo: cells[0] for _, photo, cells in celeba.rows(table)}
        named = {example: identities.get(example.path.stem) for example in list_examples(folder, "test")}
    else:
        named = {example: _person_in(example.path) for example in list_examples(folder, "all")}
    people = defaultdict(list)
    for example, person in named.items():
        if person:
            people[person].append(example)
    return sorted(people.values(), key=len, reverse=True)


def _person_in(photo: Path) -> str:
    matches = (re.fullmatch(pattern, photo.name, re.IGNORECASE) for _, pattern, _ in NAMING_SCHEMES)
    return next((match["person"] for match in matches if match and "person" in match.groupdict()), str(photo.parent))
