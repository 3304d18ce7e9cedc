"""Terms and codes for a missing value are no classes and no measurements."""

import pytest

from spherekernels.base.errors import InputError
from spherekernels.read.new_rows import read_new_rows
from spherekernels.read.reader import read_dataset


@pytest.fixture
def table(tmp_path):
    def table(labels, a=None):
        rows = zip(labels, a or range(1, len(labels) + 1), strict=True)
        lines = [f"s{i},{label},{cell},2" for i, (label, cell) in enumerate(rows)]
        (tmp_path / "data.csv").write_text("\n".join(["id,class,a,b", *lines]))
        return tmp_path / "data.csv"

    return table


@pytest.mark.parametrize("term", ["NA", "Unknown", "not_collected", "missing: lab error", "-", ""])
def test_a_sample_whose_label_is_a_missing_term_is_counted_and_left_out(table, term):
    data = read_dataset(table(["ill", term, "well"]))
    assert data.y.tolist() == ["ill", "well"]
    assert "Dropped 1 sample without a label: 's1'." in data.notes


@pytest.mark.parametrize("labels", ["EU NA AS", "None low high", "+ - ++", "known unknown"])
def test_terms_that_are_classes_among_their_like_stay(table, labels):
    assert read_dataset(table(labels.split())).y.tolist() == labels.split()


def test_qiimes_declared_terms_are_missing_even_beside_one_class(table, tmp_path):
    (labels := tmp_path / "map.tsv").write_text(
        "id\tkind\n#q2:missing\tINSDC:missing\ns0\tx\ns1\tnot collected\n"
    )
    assert read_dataset(table("uv"), "kind", labels).y.tolist() == ["x"]


def test_the_user_says_which_terms_are_missing(table):
    path = table(["ill", "unknown", "well", "9"])
    data = read_dataset(path, missing=9, not_missing="unknown")
    assert data.y.tolist() == ["ill", "unknown", "well"]
    new = read_new_rows(path, data.columns, data.recipe, data.y.tolist(), label="class")
    assert new.labels.tolist() == ["ill", "unknown", "well", ""]


@pytest.mark.parametrize("code", ["-9999.0", "999.9", "9.96921e36", "not provided"])
def test_a_code_far_from_the_other_targets_is_missing(table, code):
    path = table(["3.5", code, "21"])
    with pytest.raises(InputError, match=f"'s1' is missing its target.*{code}.*--drop-missing"):
        read_dataset(path, target="class")
    assert read_dataset(path, target="class", drop_missing=True).y.tolist() == [3.5, 21]


def test_nines_among_their_like_or_on_request_are_numbers(table):
    assert read_dataset(table([-999, -4000, 20]), target="class").y[0] == -999
    assert read_dataset(table([-999, 1, 2]), target="class", not_missing=-999).y[0] == -999


def test_a_code_among_the_features_is_a_missing_cell_in_new_rows_too(table):
    path = table("xyxy", [4, -9999, 7, 999])
    data = read_dataset(path, drop_missing=True)
    assert data.X[:, 0].tolist() == [4, 7, 999]
    problems = read_new_rows(path, data.columns, data.recipe).problems
    assert list(map(bool, problems)) == [False, True, False, False]
