import pytest
from hypothesis import given
from hypothesis import strategies as st

from tf_faces.datasets.age_lists import parse_age
from tf_faces.datasets.ages import list_aged
from tf_faces.errors import InputError

SPLITS = ("train", "validation", "test")


def touch(folder, names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(name)
    return folder


def ages(folder, split="all"):
    return {example.path.name: example.age for example in list_aged(folder, split)}


def test_utkface_keeps_duplicates_together_and_takes_its_odd_names(tmp_path):
    for index in range(200):
        (tmp_path / f"{index // 2}_0_1_{20170110000000000 + index}.jpg.chip.jpg").write_text(str(index % 100))
    touch(tmp_path, ["61_1_20170109150557335.jpg.chip.jpg", "53__0_20170116184028385.jpg"])
    assert {ages(tmp_path)[name] for name in ages(tmp_path) if "2017011000" not in name} == {(61, 61), (53, 53)}
    contents = [{example.path.read_text() for example in list_aged(tmp_path, split)} for split in SPLITS]
    assert all(contents)
    assert sum(map(len, contents)) == 102


def test_fgnet_is_split_by_person(tmp_path):
    touch(tmp_path, [f"images/{person:03}A{age}.JPG" for person in range(1, 11) for age in ("02", "43a")])
    assert ages(tmp_path, "test") == {f"{p}A{a}.JPG": (int(a[:2]),) * 2 for p in ("005", "010") for a in ("02", "43a")}
    assert len(ages(tmp_path, "train")) == 14


def test_all_age_faces_has_ages_and_sexes_in_its_names(tmp_path):
    woman, man = list_aged(touch(tmp_path, ["07380A80.jpg", "07381A02.jpg"]), "all")
    assert (woman.age, man.age) == ((80, 80), (2, 2))
    assert woman.kind != man.kind


def test_cacd_holds_out_a_fifth_of_each_person(tmp_path):
    touch(tmp_path, [f"{30 + n}_{name}_{n:04}.jpg" for name in ("Ann_O'Lee", "B._J._Cole") for n in range(20)])
    held_out = ages(tmp_path, "test")
    assert [sum(name in file for file in held_out) for name in ("Ann", "Cole")] == [4, 4]
    assert all(age == (int(name[:2]),) * 2 for name, age in held_out.items())


def test_fairface_has_bands_missing_images_and_an_official_test_set(tmp_path, capsys):
    touch(tmp_path, ["train/1.jpg", "train/2.jpg", "val/1.jpg"])
    header = "file,age,gender,race,service_test\n"
    rows = "train/1.jpg,3-9,Male,Black,True\ntrain/2.jpg,more than 70,Female,Indian,True\ntrain/3.jpg,0-2,,,\n"
    (tmp_path / "fairface_label_train.csv").write_text(header + rows)
    (tmp_path / "fairface_label_val.csv").write_text(header + "val/1.jpg,20-29,Male,White,True\n")
    examples = list_aged(tmp_path, "all")
    assert [(e.age, e.kind) for e in examples[:2]] == [((3, 9), "male black"), ((70, 85), "female indian")]
    assert "train/3.jpg" in capsys.readouterr().err
    assert examples[2] in list_aged(tmp_path, "test")
    assert list_aged(tmp_path / "train", "all") == examples[:2]


@pytest.mark.parametrize(
    "text",
    [
        "file,age\né 1.jpg,34\nsub/b.png,2.5\n",
        "\ufeffAge (years);Notes;File Name\r\n34,0;a, b;É 1.JPG\r\n;;\r\n2,5;;sub\\b.png\r\n",
        'My family,\n\n"photo", "age"\ne\u0301 1, 34 years\n./b.png ,"2,5"\n',
        "sep=\t\nname\tpath\tage\nAnn\tC:\\me\\{}\\é 1.jpg\t34\nBo\t/home/{}/sub/b.png\t2.5",
    ],
)
def test_a_csv_as_people_save_it(text, tmp_path):
    touch(tmp_path, ["é 1.jpg", "sub/b.png"])
    (tmp_path / "Ages.CSV").write_bytes(text.replace("{}", tmp_path.name).encode())
    assert ages(tmp_path) == {"é 1.jpg": (34, 34), "b.png": (2.5, 2.5)}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        *(
            (f"a.jpg,{date}", "line 2.*spreadsheet")
            for date in ("03-Sep", "Oct-19", "09. Mär", "3/9/2026", "46090", "03.09", "9月3日")
        ),
        ("a.jpg,1987", "not a number of years from 0 to 120"),
        ("a.jpg,6 months", "not a number of years"),
        ('a.jpg,"30\nb.jpg,4', "line 2.*quotation mark"),
        ("a.jpg,-4", "not a number"),
        ("a.jpg,2,5", "more cells"),
        ("a.jpg,30\na.jpg,31", "line 3.*line 2"),
        ("b.jpg,30", "several photos"),
        ("c.jpg,30", "no row gives"),
    ],
)
def test_a_doubtful_row_names_its_cause(rows, message, tmp_path):
    touch(tmp_path, ["a.jpg", "x/b.jpg", "y/b.jpg"])
    (tmp_path / "ages.csv").write_text("file,age\n" + rows, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        list_aged(tmp_path)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [("a.csv", b"a.jpg,30", "no header"), ("a.csv", "é".encode("cp1252"), "UTF-8"), ("a.XLSX", b"PK", "CSV")],
)
def test_an_unreadable_list_is_never_passed_over(name, content, message, tmp_path):
    (touch(tmp_path, ["a.jpg"]) / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        list_aged(tmp_path)


def test_a_list_beside_the_photos_is_found_among_others_and_may_have_lost_its_zeros(tmp_path):
    touch(tmp_path, ["images/001.jpg", "images/notes.csv"])
    (tmp_path / "ages.csv").write_text("file,age,sex\n1,30,F\n")
    assert [(example.age, example.kind) for example in list_aged(tmp_path / "images", "all")] == [((30, 30), "female")]


@given(st.integers(0, 120), st.integers(0, 120), st.sampled_from(["-", " – ", " to "]))
def test_a_band_reads_back(first, second, dash):
    low, high = sorted((first, second))
    assert parse_age(f"{low}{dash}{high}") == (low, high)
