from tf_faces.evaluation.scores import as_markdown, as_text


def test_rows_may_lack_columns():
    assert as_text({"a": {"faces": 12, "psnr": 1.23456}, "bb": {"psnr": 20.0}}).splitlines() == [
        "    faces    psnr",
        " a     12   1.235",
        "bb      -  20.000",
    ]


def test_a_path_stays_text_in_markdown():
    assert as_markdown({"row": {"my|<b>_folder_\nhere": 0.5}}).splitlines() == [
        r"|  | my\|\<b>\_folder\_ here |",
        "| --- | --- |",
        "| row | 0.5000 |",
    ]
