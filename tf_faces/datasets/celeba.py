"""CelebA, as its authors, torchvision and Kaggle lay it out."""

from collections.abc import Iterator
from pathlib import Path

from tf_faces.errors import InputError
from tf_faces.photos.io import list_photos

ATTRIBUTES = (
    "5_o_Clock_Shadow", "Arched_Eyebrows", "Attractive", "Bags_Under_Eyes", "Bald", "Bangs", "Big_Lips", "Big_Nose",
    "Black_Hair", "Blond_Hair", "Blurry", "Brown_Hair", "Bushy_Eyebrows", "Chubby", "Double_Chin", "Eyeglasses",
    "Goatee", "Gray_Hair", "Heavy_Makeup", "High_Cheekbones", "Male", "Mouth_Slightly_Open", "Mustache",
    "Narrow_Eyes", "No_Beard", "Oval_Face", "Pale_Skin", "Pointy_Nose", "Receding_Hairline", "Rosy_Cheeks",
    "Sideburns", "Smiling", "Straight_Hair", "Wavy_Hair", "Wearing_Earrings", "Wearing_Hat", "Wearing_Lipstick",
    "Wearing_Necklace", "Wearing_Necktie", "Young",
)  # fmt: skip

_IMAGE_FOLDERS = ("img_align_celeba", "img_align_celeba_png", "img_celeba")
_SPLIT_CODES = {"0": "train", "1": "validation", "2": "test"}
_FLAGS = {"1": 1, "0": 0, "-1": 0}
_SEPARATORS = str.maketrans(',;"', "   ")


def find_root(folder: Path) -> Path | None:
    """CelebA's top folder, if `folder` is that or its folder of images."""
    root = folder
    while root.name in (*_IMAGE_FOLDERS, "Img"):
        root = root.parent
    has_lists = find_list(root, "list_eval_partition") or find_list(root, "list_attr_celeba")
    return root if has_lists else None


def read(root: Path, named: Path, split: str, partition: str) -> list[tuple[Path, bytes | None]]:
    """The photos of a split that are on disk, each with its attributes if those are.

    Where there are several folders of images, the one that the user `named` comes first.
    """
    folders = [parent / name for name in _IMAGE_FOLDERS for parent in (root, root / "Img") if (parent / name).is_dir()]
    folders.sort(key=lambda folder: not named.is_relative_to(folder))
    photos = {photo.stem: photo for photo in list_photos(folders[0])} if folders else {}
    if not photos:
        raise InputError(f"{root}: CelebA's lists are here but not its images; unpack img_align_celeba.zip here")
    if split != "all":
        sides = _paper_sides(photos) if partition == "paper" else _official_sides(root, photos)
        photos = {name: photo for name, photo in photos.items() if sides.get(name) == split}
    attributes = _attributes(root, photos)
    return [(photo, attributes.get(name)) for name, photo in photos.items()]


def _paper_sides(photos: dict[str, Path]) -> dict[str, str]:
    """The first 36,000 images train and the next 1,000 test. The paper has no validation set: we take 1,000 more."""
    thousands = dict.fromkeys(range(36), "train") | {36: "test", 37: "validation"}
    return {name: thousands.get((int(name) - 1) // 1000, "") for name in photos if name.isdecimal()}


def _official_sides(root: Path, photos: dict[str, Path]) -> dict[str, str]:
    table = find_list(root, "list_eval_partition")
    if table is None:
        raise InputError(f"{root}: CelebA's list_eval_partition.txt is missing; download it into this folder")
    sides = {}
    for number, name, values in rows(table):
        if name in photos:
            if len(values) != 1 or values[0] not in _SPLIT_CODES:
                raise InputError(f"{table}, line {number}: expected a file's name and then 0, 1 or 2")
            sides[name] = _SPLIT_CODES[values[0]]
    check_listed(table, sides, photos)
    return sides


def _attributes(root: Path, photos: dict[str, Path]) -> dict[str, bytes]:
    table = find_list(root, "list_attr_celeba")
    if table is None:
        return {}
    columns, attributes = None, {}
    for number, name, values in rows(table):
        if name in photos:
            if columns is None:
                raise InputError(f"{table}: the row that names CelebA's 40 attributes is missing; download it again")
            if len(values) != len(columns) or not _FLAGS.keys() >= set(values):
                raise InputError(f"{table}, line {number}: expected a file's name and then 40 values of 1 or -1")
            attributes[name] = bytes(_FLAGS[values[column]] for column in columns)
        elif columns is None:
            header = [cell.lower() for cell in (name, *values)][-len(ATTRIBUTES) :]
            if set(header) == {attribute.lower() for attribute in ATTRIBUTES}:
                columns = [header.index(attribute.lower()) for attribute in ATTRIBUTES]
    check_listed(table, attributes, photos)
    return attributes


def check_listed(table: Path, listed: dict, photos: dict[str, Path]) -> None:
    if missing := photos.keys() - listed.keys():
        raise InputError(
            f"{table}: no row for {photos[min(missing)].name}; download the list again, or remove the photo"
        )


def find_list(root: Path, stem: str) -> Path | None:
    files = [file for folder in ("", "Anno", "Eval") for file in (root / folder).glob("[lLiI][iIdD]*")]
    return next((file for suffix in (".txt", ".csv") for file in files if file.name.lower() == stem + suffix), None)


def rows(table: Path) -> Iterator[tuple[int, str, list[str]]]:
    """Each line's number, its first cell without a suffix, and its other cells."""
    try:
        text = table.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{table}: not UTF-8 text; save it as UTF-8") from error
    for number, line in enumerate(text.translate(_SEPARATORS).splitlines(), 1):
        if len(cells := line.split()) > 1:  # The count on the first line looks like the last photo's name.
            yield number, cells[0].partition(".")[0], cells[1:]
