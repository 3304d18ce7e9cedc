import pytest

from spherekernels import read_dataset
from spherekernels.base.errors import InputError


def read(tmp_path, values, in_second_file=False, separator=",", **options):
    rows = [["id", "a", "b", "pH"], *([f"s{k}", "1", str(k), v] for k, v in enumerate(values))]
    files = {"data.csv": [row[: 4 - in_second_file] for row in rows]}
    if in_second_file:
        files["meta.csv"], options["labels"] = [row[::3] for row in rows], tmp_path / "meta.csv"
    for name, lines in files.items():
        (tmp_path / name).write_text("\n".join(map(separator.join, lines)))
    return read_dataset(tmp_path / "data.csv", target="pH", **options)


@pytest.mark.parametrize("in_second_file", [False, True])
@pytest.mark.parametrize(("mark", "separator"), [(".", ","), (",", ";")])
def test_the_target_is_read_to_its_last_digit_and_is_no_feature(
    tmp_path, in_second_file, mark, separator
):
    values = ["4.123456789012345", "-1e-7", "5"]
    data = read(tmp_path, [v.replace(".", mark) for v in values], in_second_file, separator)
    assert (data.y.tolist(), data.columns.tolist()) == ([*map(float, values)], ["a", "b"])


@pytest.mark.parametrize("in_second_file", [False, True])
@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["4", "high", "5"], r"data\.csv.*'pH' of sample 's1' is 'high'.*--label"),
        (["4", "5", ""], "Sample 's2' is missing.*--drop-missing"),
        (["NA", "5", "6"], "Sample 's0' is missing"),
        (["4", "4.0", "4"], "is 4 in every sample"),
    ],
)
def test_a_bad_target_stops_with_the_place_and_the_cure(tmp_path, values, message, in_second_file):
    with pytest.raises(InputError, match=message):
        read(tmp_path, values, in_second_file)


def test_missing_values_are_dropped_on_request(tmp_path):
    assert read(tmp_path, ["4", "NA", "5"], drop_missing=True).ids.tolist() == ["s0", "s2"]


def test_a_label_and_a_target_together_are_refused(tmp_path):
    with pytest.raises(InputError, match="not both"):
        read(tmp_path, ["4", "5"], label="a")


def test_the_data_s_own_copy_of_the_target_is_no_feature(tmp_path):
    read(tmp_path, ["4", "5", "6"], in_second_file=True)
    data = read(tmp_path, ["4", "5", "6"], labels=tmp_path / "meta.csv")
    assert data.columns.tolist() == ["a", "b"]


def test_a_target_that_is_not_there_is_asked_for_by_its_own_option(tmp_path):
    read(tmp_path, ["4", "5"])
    with pytest.raises(InputError, match="'pOH' for --target"):
        read_dataset(tmp_path / "data.csv", target="pOH")
