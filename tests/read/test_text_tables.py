import csv
import gzip
import io
import re
import zipfile
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from spherekernels.base.arrays import dense
from spherekernels.base.errors import InputError
from spherekernels.base.limits import LIMITS
from spherekernels.pipeline.store import load_dataset, save_dataset
from spherekernels.read.formats import delimited
from spherekernels.read.reader import read_dataset

CLEAN = "id,class,a,b\n7.1,NA,1.5,2\n7.10,café,-3,4000.25\n007,01,5,0\n1e5,1,7,8\n"
SAVED_AS = {
    "clean": CLEAN.encode(),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-le"),
    "big-endian utf-16 without a mark": CLEAN.encode("utf-16-be"),
    "utf-32": CLEAN.encode("utf-32"),
    "a stated separator": ("sep=¦\n" + CLEAN.replace(",", "¦")).encode(),
    "windows-1252": CLEAN.encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "title": ("My study, 2024\n\n" + CLEAN).encode(),
    "padded title": ("My study,,,\n,,,\n" + CLEAN).encode(),
    "empty rows": CLEAN.replace("\n", "\n,,,\n\n").encode(),
    "spaces": CLEAN.replace(",", " , ").encode(),
    "trailing separator": CLEAN.replace("\n", ",\n").encode(),
    "letter case": CLEAN.replace("id,class", "ID,Class").encode(),
    "short header": CLEAN.removeprefix("id,").encode(),
    "totals": (CLEAN + "Total,,10.5,4010.25\n").encode(),
    "thousands": CLEAN.replace("4000.25", '"4,000.25"').encode(),
    "decimal commas": CLEAN.replace(",", ";")
    .replace("1.5", "1,5")
    .replace("4000.25", "4.000,25")
    .encode(),
    "gzip": gzip.compress(CLEAN.encode()),
}


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "data.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_dataset(path, **options)

    return read


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_table_reads_the_same_however_it_was_saved(read, way):
    data = read(SAVED_AS[way], not_missing="NA")
    assert data.X.tolist() == [[1.5, 2], [-3, 4000.25], [5, 0], [7, 8]]
    assert data.ids.tolist() == ["7.1", "7.10", "007", "1e5"]
    assert data.y.tolist() == ["NA", "café", "01", "1"]
    assert data.columns.tolist() == ["a", "b"]


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    rows=st.lists(st.tuples(st.floats(1e-9, 1e12), st.floats(-1e12, 1e12)), min_size=1, max_size=6),
    marks=st.sampled_from([",.", "\t.", ";,", ";.", "|."]),
)
def test_what_pandas_writes_comes_back_exactly(tmp_path_factory, rows, marks):
    path = tmp_path_factory.mktemp("table") / "data.csv"
    frame = pd.DataFrame(rows, columns=["a", "b"]).assign(kind='x, "y"; z')
    frame.to_csv(path, sep=marks[0], decimal=marks[1])
    data = read_dataset(path, "kind", decimal=marks[1])
    assert np.array_equal(dense(data.X), rows)
    assert set(data.y) == {'x, "y"; z'}


NUMBERS = st.floats(-1e300, 1e300) | st.integers(-99, 9999).map(float) | st.just(0.0)
LABELS = st.sampled_from(["NA", "01", "True", "café", "5 €", 'a, "b"; c|d', "two\nlines", "#x"])


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    rows=st.lists(st.tuples(LABELS, st.tuples(NUMBERS, NUMBERS, NUMBERS)), min_size=1, max_size=8),
    label_at=st.integers(1, 4),
    marks=st.sampled_from([*product(",;\t|", ".,"), (" ", ".")]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    line_end=st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    title=st.sampled_from(["", "Results\n", "# made by R\n\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"]),
    pack=st.sampled_from([bytes, gzip.compress]),
    batch_cells=st.sampled_from([1, 12, 1000]),
)
def test_a_random_table_in_a_random_dialect_reads_back_as_itself(
    tmp_path_factory, rows, label_at, marks, quoting, line_end, title, encoding, pack, batch_cells
):
    separator, decimal = marks
    ids, X = [f"{i:03}" for i in range(len(rows))], [[*numbers, 1.0] for _, numbers in rows]
    lines = [["id", "a", "b", "c", "d"]]
    lines += [
        [id, *(repr(x).replace(".", decimal) for x in row)] for id, row in zip(ids, X, strict=True)
    ]
    labels = [label for label, _ in rows]
    if separator == " ":  # spaces separate only where no other separator could
        labels = [re.sub("[,;|]", "", label) for label in labels]
    for cells, label in zip(lines, ["class", *labels], strict=True):
        cells.insert(label_at, label)
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting).writerows(lines)
    path = tmp_path_factory.mktemp("table") / "data.csv"
    path.write_bytes(pack((title + text.getvalue().replace("\r\n", line_end)).encode(encoding)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "_BATCH_CELLS", batch_cells)
        data = read_dataset(path, not_missing="NA")
    assert np.array_equal(dense(data.X), X)
    assert (data.ids.tolist(), data.y.tolist(), "".join(data.columns)) == (ids, labels, "abcd")


@pytest.mark.parametrize(
    ("label", "encoding"), [("β-cell", "utf-8"), ("ß", "utf-8"), ("½", "cp1252"), ("€5", "cp1252")]
)
def test_a_short_table_of_symbols_keeps_its_encoding(read, label, encoding):
    for number in (5, 55):  # an even count of bytes could be UTF-16
        assert read(f"class\ta\n{label}\t{number}\n".encode(encoding)).y.tolist() == [label]


def test_a_stated_encoding_holds_unless_the_file_marks_its_own(read):
    text = "class,a\nť,1\n"
    for encoding in ("cp1250", "utf-8-sig"):
        assert read(text.encode(encoding), encoding="cp1250").y.tolist() == ["ť"]
    with pytest.raises(InputError, match=r"Line 2 is not utf-8 text.*--encoding"):
        read(text.encode("cp1250"))


@pytest.mark.parametrize("cell", ["2.5", "1e-3", "9007199254740993", "12345678901234567890123"])
def test_a_cell_below_whole_numbers_keeps_its_value(read, cell):
    assert read(f"class,a\nx,1\ny,{cell}\n").X.tolist() == [[1], [float(cell)]]


@pytest.mark.parametrize("gap", ["NA", "nA", "-nan", "inf", "1e999"])
@pytest.mark.parametrize("row", ["x;1;2", "x;1.5;2", "x;1,5;2"])
def test_a_gap_is_a_gap_among_any_numbers(read, row, gap):
    assert read(f"class;a;b\n{row}\ny;3;{gap}\n", drop_missing=True).y.tolist() == ["x"]


def test_a_mostly_zero_table_of_fractions_reads_exactly_and_refuses_words(read):
    text = "class,a,b,c,d,e,f,g,h\nx,0,0,0,0,0,0,0,0.1\ny,0,{},0,0,0,0,0,0\n"
    assert read(text.format("1e-3")).X.data.tolist() == [0.1, 1e-3]
    with pytest.raises(InputError, match="'1_0' at line 3, column 'b'"):
        read(text.format("1_0"))


def test_a_stated_space_separates_numbers_with_decimal_commas(read):
    assert read("sep= \nclass a b\nx 0,5 1,5\ny 2,5 3\n").X.tolist() == [[0.5, 1.5], [2.5, 3]]


def test_a_word_in_a_later_batch_is_named_with_its_line(read, monkeypatch):
    monkeypatch.setattr(delimited, "_BATCH_CELLS", 6)
    with pytest.raises(InputError, match="'TRUE' at line 8, column 'b'"):
        read('class,a,b\n"x\ny",1,2\n\nx,3,4\nx,5,6\n# remark\nx,7,TRUE\n')


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("class,a,b\nx,1,2\ny,oops,3\nx,4,5\n", {}, "'oops' at line 3, column 'a'"),
        ("class,a,b\nx,1,2\ny,1_0,3\nx,4,5\n", {}, "'1_0' at line 3"),
        ("class,a,b\nx,1%,2\ny,2%,3\n", {}, "'1%' at line 2"),
        ("id,class,a,b\np,x,1,2\nq,y,,3\n", {}, "'q' has no .* 'a'.*--drop-missing"),
        ("class,g,b\nx,1,2\ny,,3\n", {"group": "g"}, "2 has an empty group.*--drop-missing"),
        ("class,a,b\nx,1,2\ny,0,0\n", {}, "Sample 2 .*--drop-zero-rows"),
        ("class;a;b\nx;1,234;2\ny;3;4\n", {}, "'1,234' on line 2.*--decimal"),
        ("class;a;b\nx;1.234;2\ny;3;4\n", {}, "'1.234' on line 2.*--decimal"),
        ("class,a,b\nx,1,2\nx,1,2\ny,3,4,5\n", {}, "Line 4 has 4 cells"),
        ('class,a,b\nx,1,2\ny,3,4\n"y,3,4\n', {}, "line 4 is never closed"),
        ("kind,a,b\nx,1,2\n", {"label": "knd"}, "Did you mean 'kind'"),
        ("n,class,a\n1,x,2\n1,y,3\n", {"id": "n"}, "more than one sample: '1'"),
        ("class,a,b\nx,1,2\n", {"clip": 0.3}, "needs --returns"),
        ("class,a,b\nx,1,2\n", {"drop_mising": True}, "Did you mean 'drop_missing'"),
        ("class,a,b\nx,1,0\n", {"returns": True}, "price of 0 or less in column 'b'"),
        ("class,a,b\nx,120,40\n", {"latitude": "a", "longitude": "b"}, "off the globe"),
        ("", {}, "empty"),
    ],
)
def test_a_mistake_is_named_with_its_place(read, text, options, message):
    with pytest.raises(InputError, match=message):
        read(text, **options)


def test_ids_and_text_are_not_features(read):
    data = read(",patient_id,class,a,b,remark\n0,9,'=1+1,1,2,\n1,9,y,3,4,late\n")
    assert data.columns.tolist() == ["a", "b"]
    assert data.y.tolist() == ["=1+1", "y"]
    assert "'remark'" in " ".join(data.notes)
    assert "'patient_id'" in " ".join(data.notes)


def test_a_file_without_a_header_keeps_its_first_row(read):
    assert read("1.5,2\n3,4\n", label=None).X.tolist() == [[1.5, 2], [3, 4]]
    assert read("1.5,2,x\n3,4,x\n5,6,y\n", label="2").y.tolist() == ["x", "x", "y"]


def test_groups_and_a_split_are_read(read):
    data = read("class,who,part,a\nx,1,Train,1\ny,01,test,2\n", group="who", split="part")
    assert (data.groups.tolist(), data.is_test.tolist()) == (["1", "01"], [False, True])


def test_every_spelling_of_test_that_is_accepted_marks_a_test_row(read):
    data = read("class,part,a\nx,train_,1\ny,test,2\nx,_Test,3\n", split="part")
    assert data.is_test.tolist() == [False, True, True]


def test_degrees_become_unit_vectors(read):
    data = read("class,lat,lon,m\nx,90,0,1\ny,0,90,2\nz,0,0,3\n", latitude="Lat", longitude="lon")
    assert np.allclose(dense(data.X), np.eye(3)[::-1], atol=1e-15)


def test_prices_become_clipped_log_returns(read):
    data = read("class,d0,d1,d2\nx,10,11,22\n", returns=True, clip=0.5)
    assert np.allclose(data.X, [[np.log(1.1), 0.5]])
    assert data.columns.tolist() == ["d1", "d2"]


@pytest.mark.parametrize(
    ("options", "ids", "columns"),
    [
        ({}, "pqrs", "abcd"),
        ({"min_rows": 2}, "pqrs", "abd"),
        ({"drop_constant": True}, "pqrs", "abc"),
        ({"max_columns": 1, "drop_zero_rows": True}, "pqr", "b"),
        ({"drop_duplicates": True}, "prs", "abcd"),
        ({"min_class_size": 2}, "pqr", "abcd"),
        ({"ignore": ["A"]}, "pqrst", "bcd"),
    ],
)
def test_what_is_dropped_is_named_in_the_notes(read, options, ids, columns):
    text = "id,class,a,b,c,d\np,x,1,9,0,1\nq,x,1,9,0,1\nr,x,2,9,0,1\ns,y,1,0,5,1\nt,y,NA,1,1,1\n"
    data = read(text, drop_missing=True, **options)
    assert ("".join(data.ids), "".join(data.columns)) == (ids, columns)
    for name in set("pqrstabcd") - set(ids + columns):
        assert repr(name) in " ".join(data.notes)


def test_a_mostly_zero_table_is_sparse_and_survives_the_store(read, tmp_path):
    data = read("class,a,b,c,d,note\nx,1,0,0,0,hm\ny,0,0,2,0,hm\n")
    assert sparse.issparse(data.X)
    save_dataset(tmp_path / "data.npz", data)
    again = load_dataset(tmp_path / "data.npz")
    assert isinstance(again.recipe, str)
    assert (again.recipe, again.notes.tolist()) == (data.recipe, data.notes.tolist())


def test_a_zip_is_read_past_the_folder_that_macos_adds(tmp_path):
    with zipfile.ZipFile(tmp_path / "data.zip", "w") as archive:
        archive.writestr("data.csv", CLEAN)
        archive.writestr("__MACOSX/._data.csv", b"\0")
    assert read_dataset(tmp_path / "data.zip", not_missing="NA").X.shape == (4, 2)


@pytest.mark.parametrize(("what", "limit"), [("bytes", 500), ("rows", 9), ("cells", 99)])
def test_a_file_past_a_limit_is_refused(read, monkeypatch, what, limit):
    monkeypatch.setitem(LIMITS, what, limit)
    with pytest.raises(InputError, match=f"{what} or more, and the limit is {limit}"):
        read(gzip.compress(b"class,a,b\n" + b"x,1,2\n" * 1000))


@pytest.mark.parametrize("separator", [",", "\t", " "])
@pytest.mark.parametrize("zero", ["0", "0.0"])
def test_a_sparse_table_of_fractions_and_gaps_is_read_exactly(read, separator, zero):
    rng = np.random.default_rng(0)
    X = rng.choice([0.01, 10.0, -0.5, 1e-7, 0.1], (30, 40)) * (rng.random((30, 40)) < 0.1)
    rows = [[f'"s{i}"', *(str(x) if x else zero for x in row), "1"] for i, row in enumerate(X)]
    rows[7][3] = "NA"
    header = ["id", *(f"x{j}" for j in range(41))]
    text = "\n".join(map(separator.join, [header, *rows]))
    data = read(text, label=None, drop_missing=True)
    assert np.array_equal(dense(data.X)[:, :-1], np.delete(X, 7, axis=0))
    with pytest.raises(InputError, match="'1_0' at line 9, column 'x2'"):
        read(text.replace("NA", "1_0"), label=None)
