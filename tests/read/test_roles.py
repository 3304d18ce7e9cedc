"""Columns and cells that could be taken for the wrong thing: a class, an id, a title or text."""

import numpy as np
import pandas as pd
import pytest

from spherekernels.base.arrays import dense
from spherekernels.base.errors import InputError
from spherekernels.read.new_rows import read_new_rows
from spherekernels.read.reader import read_dataset


@pytest.fixture
def read(tmp_path):
    def read(text, name="a.csv", **options):
        (tmp_path / name).write_text(text)
        return read_dataset(tmp_path / name, **options)

    return read


def with_classes(*classes):
    return "class\ta\tb\n" + "".join(f"{name}\t1\t{i}\n" for i, name in enumerate(classes))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "__label__x some words\nmore words __label__x __label__y\n__label__y words\n"),
        ("a.svm", "1 1:2\n1,3 2:1\n"),
        ("a.tsv", with_classes("cat;dog", "cat", "dog")),
        ("a.tsv", with_classes("[1, 0]", "[1, 1]")),
        ("a.tsv", with_classes("cat|dog", "dog|cat")),
        ("a.tsv", with_classes("1,2", "2,1", "1", "2")),
        ("a.tsv", with_classes("1,2", "2,3", "1", "2", "3")),
        ("a.tsv", with_classes("1 2", "1", "2")),
        ("a.tsv", with_classes("1 0 1", "0 1 0")),
        ("a.tsv", with_classes("cat dog", "dog cat", "cat", "dog")),
        ("a.tsv", with_classes("[cat, dog]", "[cat]")),
        ("a.tsv", with_classes("['cat', 'dog']", "['cat']")),
        ("a.jsonl", '{"class": [1, 4], "a": 1}\n{"class": [2], "a": 2}\n'),
        ("a.jsonl", '{"class": ["x", "y"], "a": 1}\n{"class": ["x"], "a": 2}\n'),
    ],
)
def test_several_labels_a_row_are_refused(read, name, text):
    with pytest.raises(InputError, match=r"several labels.*one label a row"):
        read(text, name)


@pytest.mark.parametrize(
    "classes",
    [
        ("tumour, primary", "tumour"),
        ("1", "1,5", "5"),
        ("[0, 10]", "(10, 20]"),
        ("a+b", "a", "b"),
        ("[-inf, 0]", "[0, 5]"),
        ("[low, mid]", "[mid, high]"),
    ],
)
def test_a_comma_in_a_class_is_not_always_a_list(read, classes):
    assert tuple(read(with_classes(*classes), "a.tsv").y) == classes


def test_a_class_that_may_be_a_list_gets_a_note(read):
    assert "several labels: 'a|b'" in read(with_classes("a|b", "b|c", "b"), "a.tsv").notes[-1]
    for classes in (("North East", "North", "East"), ("B;x", "B;y"), ("1", "1,5", "2,5", "2", "5")):
        assert not any("several" in note for note in read(with_classes(*classes), "a.tsv").notes)


def test_one_number_spelt_in_two_ways_gets_a_note(read):
    assert "'2', '2.00'. If they are one" in read(with_classes("2", "2.00", "3")).notes[-1]


@pytest.mark.parametrize("name", ["case", "user", "dose"])
def test_a_feature_that_is_taken_for_ids_can_be_kept(read, tmp_path, name):
    text = f"{name},b,class\n" + "".join(f"{i},7,x\n" for i in range(1, 7))
    assert any("--keep" in note for note in read(text).notes)
    data = read(text, keep=name)
    assert data.X[:, 0].tolist() == [1, 2, 3, 4, 5, 6]
    assert np.array_equal(read_new_rows(tmp_path / "a.csv", data.columns, data.recipe).X, data.X)


def test_counts_of_a_word_such_as_case_are_a_feature(read):
    assert read("case,b,class\n2,1,x\n0,1,y\n2,3,x\n").columns.tolist() == ["case", "b"]


def test_sentences_beside_numbers_are_no_ids_and_can_be_the_data(read):
    text = "body,class,stars\nwe like it a lot,x,5\nwe do not like it,y,1\n"
    data = read(text)
    assert (data.ids.tolist(), "--keep" in data.notes[-1]) == (["1", "2"], True)
    assert "like" in read(text, keep="body").columns


@pytest.mark.parametrize("title", ["", "My samples,,,\n"])
def test_a_first_sample_of_mostly_gaps_is_no_title(read, title):
    with pytest.raises(InputError, match="Sample 1 has no finite number"):
        read(title + "1,,,\n9,2,3,4\n5,6,7,8\n", label=None, header=False)


@pytest.mark.parametrize("name", ["a.parquet", "a.csv", "a.jsonl"])
def test_true_and_false_are_one_and_zero_but_for_the_label(tmp_path, name):
    pytest.importorskip("pyarrow" if "parquet" in name else "json")
    frame = pd.DataFrame({"flag": [True, False], "a": [4, 2], "class": [False, True]})
    frame.to_csv(tmp_path / "a.csv")
    frame.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    if "parquet" in name:
        frame.to_parquet(tmp_path / name)
    data = read_dataset(tmp_path / name)
    assert (dense(data.X).tolist(), data.y.tolist()) == ([[1, 4], [0, 2]], ["False", "True"])


def test_a_range_index_in_parquet_gives_the_ids(tmp_path):
    pytest.importorskip("pyarrow")
    pd.DataFrame({"a": [4, 2]}, pd.RangeIndex(50, 70, 10)).to_parquet(tmp_path / "a.parquet")
    data = read_dataset(tmp_path / "a.parquet", None)
    assert (data.ids.tolist(), data.columns.tolist()) == (["50", "60"], ["a"])


def test_merged_cells_share_their_label_and_a_stray_cell_is_named(tmp_path):
    book = pytest.importorskip("openpyxl").Workbook()
    for row in (["A title"], ["class", "a", "b"], ["x", 1, 2], [None, 3, 4], ["y", 9, 6]):
        book.active.append(row)
    book.active.merge_cells("A1:C1")
    book.active.merge_cells("A3:A4")
    book.active["XFD40000"].number_format = "0.0"
    book.save(tmp_path / "a.xlsx")
    assert read_dataset(tmp_path / "a.xlsx").y.tolist() == ["x", "x", "y"]
    book.active["XFD40000"] = "oops"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="XFD40000 holds 'oops'"):
        read_dataset(tmp_path / "a.xlsx")
