import pytest

from tf_faces.datasets.people import list_people
from tf_faces.errors import InputError


def people_in(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).touch()
    return [[example.path.stem for example in photos] for photos in list_people(folder)]


def test_by_fgnets_names_and_by_folder(tmp_path):
    names = "001A02.JPG", "002A03.JPG", "002A40b.JPG", "Zoë/1.jpg", "Zoë/2.jpg", "Zoë/3.jpg"
    assert people_in(tmp_path, *names) == [["1", "2", "3"], ["002A03", "002A40b"], ["001A02"]]


def test_by_celebas_list_within_its_test_partition(tmp_path):
    (tmp_path / "list_eval_partition.txt").write_text("1.jpg 0\n2.jpg 2\n3.jpg 2\n4.jpg 2\n")
    with pytest.raises(InputError, match="add identity_CelebA"):
        people_in(tmp_path, *(f"img_align_celeba/{number}.jpg" for number in range(1, 5)))
    (tmp_path / "identity_CelebA.txt").write_text("1.jpg 7\n2.jpg 9\n3.jpg 7\n4.jpg 7\n")
    assert people_in(tmp_path) == [["3", "4"], ["2"]]
