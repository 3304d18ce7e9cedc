import pytest

from spherekernels.base.arrays import dense
from spherekernels.base.errors import InputError
from spherekernels.read.new_rows import read_new_rows
from spherekernels.read.reader import read_dataset

SPECTRA = "".join(f"0.{k}1,0.9,0.{k}3,0.2,0.{k}7\n" for k in range(1, 7))


@pytest.mark.parametrize(
    "head", ["400,410,420,430,440", "400.2,401.9,404.1,405.5,409.3", "0,1,2,3,4", "1,2,3,4,5"]
)
def test_numbers_may_name_the_columns(write, head):
    data = read_dataset(write(f"{head}\n{SPECTRA}"), None)
    assert (data.columns.tolist(), len(data.ids)) == (head.split(","), 6)
    new = write(",".join(head.split(",")[::-1]) + "\n9,7,8,6,5\n", "new.csv")
    assert read_new_rows(new, data.columns, data.recipe).X.tolist() == [[5, 6, 8, 7, 9]]


@pytest.mark.parametrize("text", ["1,2,3\n4,9,6\n", "oak,7,3\nelm,4,9\n", f"9,7,8,6,5\n{SPECTRA}"])
def test_a_doubtful_first_line_needs_a_choice(write, text):
    with pytest.raises(InputError, match=r"data\.csv: Line 1 .*--header or --no-header"):
        read_dataset(write(text), None)
    for header in (True, False):
        assert len(read_dataset(write(text), None, header=header).ids) == text.count("\n") - header


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("s1,1,2\ns2,3,4\n", ["s1", "s2"]),
        ("oak,1.5,2\nelm,3,4\n", ["oak", "elm"]),
        ("oak,7,7\nelm,3,4\n", ["oak", "elm"]),
        ("gene,7,3\nelm,3,4\n", ["elm"]),
    ],
)
def test_a_table_of_ids_and_no_header_keeps_its_first_row(write, text, ids):
    assert read_dataset(write(text), None).ids.tolist() == ids


def test_a_gap_does_not_make_the_first_row_a_header(write):
    with pytest.raises(InputError, match="Sample 1 has no finite number"):
        read_dataset(write("1.5,,3\n4,5,6\n"), None)


def test_a_label_file_without_a_header_keeps_its_first_row(write):
    labels = write("p,sick\nq,well\nr,sick\n", "labels.csv")
    data = read_dataset(write("id,0,b\np,1,2\nq,3,4\nr,5,6\n"), labels=labels)
    assert data.y.tolist() == ["sick", "well", "sick"]


def test_the_first_column_has_a_say_in_the_decimal_mark(write):
    data = read_dataset(write("a;b;c;class\n1,5;2;3;x\n2,25;4;5;y\n"))
    assert data.X.tolist() == [[1.5, 2, 3], [2.25, 4, 5]]
    with pytest.raises(InputError, match="--decimal"):
        read_dataset(write("a;b;c;class\n1.500;2;3;x\n2.250;4;5;y\n"))


@pytest.mark.parametrize(
    ("name", "cells", "is_id"),
    [
        *((name, [31, 7, 12, 90, 5], True) for name in ("sample", "patient-id", "SUBJID", "PID")),
        ("anything", [103, 101, 102, 105, 104], True),
        ("lipid", [31, 7, 12, 90, 5], False),
        ("sample", [0.5, 7, 12, 90, 5], False),
    ],
)
def test_numbers_that_name_samples_are_no_feature(write, name, cells, is_id):
    text = f"{name},class,a,patient\n" + "".join(f"{cell},x,2,0\n" for cell in cells)
    data = read_dataset(write(text))
    assert data.columns.tolist() == [name, "a", "patient"][is_id:]
    assert (data.ids.tolist() == list(map(str, cells))) == is_id


@pytest.mark.parametrize(
    "cells",
    [
        ("0 mg", "5 mg", "10 mg"),
        ("48.1 N", "12.5 S", "3.0 N"),
        ("48°06'N", "12°30'S", "3°00'N"),
        ("5kg", "7kg", "9"),
        ("<5", "<2", "9"),
        ("USD 5", "USD 7", "USD 9"),
        ("3 mg/kg", "3 mg/kg", "3 mg/kg"),
    ],
)
@pytest.mark.parametrize("other", ["1.5", "some running text"])
def test_numbers_with_units_stop_the_reader(write, cells, other):
    path = write("dose,class,b\n" + "".join(f"{cell},x,{other}\n" for cell in cells))
    with pytest.raises(InputError, match=r"line 2, column 'dose' is not a number.*--ignore"):
        read_dataset(path)
    assert "dose" not in read_dataset(path, ignore="dose").columns


def test_a_gap_does_not_make_ids_a_feature(write):
    data = read_dataset(write("sample,a,b\n31,1,2\n,3,4\n7,5,6\n"), None, drop_missing=True)
    assert data.columns.tolist() == ["a", "b"]


def test_units_are_caught_where_samples_are_in_columns(write):
    with pytest.raises(InputError, match="'1 mg' at line 2, column 'q'"):
        read_dataset(write("gene,p,q\na,1,1 mg\nb,2,3 mg\n"), None, samples_in="columns")


def test_ids_that_start_with_digits_are_no_quantities(write):
    wells = [f"{k}{letter}" for k, letter in enumerate("ABCDEFG", 1)]
    data = read_dataset(write("well,a\n" + "".join(f"{well},1\n" for well in wells)), None)
    assert (data.ids.tolist(), dense(data.X).shape) == (wells, (7, 1))
