import base64

import numpy as np
import pandas as pd
import pytest

from spherekernels.base.errors import InputError
from spherekernels.read.new_rows import read_new_rows
from spherekernels.read.reader import read_dataset

X = np.random.default_rng(0).normal(size=(4, 400)).round(4)
Y = ["T cell", "B cell", "T cell", "NK"]
FRAME = pd.DataFrame(
    {
        "id": list("pqrs"),
        "text": [f"one more sentence about the number {i}" for i in range(4)],
        "stars": [5, 1, 1, 3],
        "vector": X.tolist(),
        "class": Y,
    }
)


def printed(form, **how):
    return lambda path: FRAME.assign(vector=list(map(form, X))).to_csv(path, index=False, **how)


WRITERS = {
    "lists.parquet": FRAME.to_parquet,
    "lists.jsonl": lambda path: FRAME.to_json(path, orient="records", lines=True),
    "lists.json": lambda path: FRAME.to_json(path, orient="records", indent=1),
    "lists.csv": FRAME.to_csv,
    "lists.tsv": printed(np.ndarray.tolist, sep="\t"),
    "semicolons.csv": printed(np.ndarray.tolist, sep=";"),
    "numpy.csv": printed(str),
    "numpy.tsv": printed(str, sep="\t"),
    "repr.csv": printed(lambda row: repr(row.astype(np.float32))),
    "scalars.csv": printed(lambda row: str(list(row))),
    "batch_of_one.csv": printed(lambda row: [row.tolist()]),
    "postgres.csv": printed(lambda row: "{" + ",".join(map(str, row)) + "}"),
    "quoted.csv": printed(lambda row: row.astype(str).tolist()),
    "bars.csv": printed(lambda row: "|".join(map(str, row))),
    "answers.jsonl": lambda path: FRAME.assign(vector=[[{"e": x}] for x in X.tolist()]).to_json(
        path, orient="records", lines=True
    ),
    "nested.parquet": FRAME.assign(vector=[{"a": {"e": x}} for x in X.tolist()]).to_parquet,
    "bare.csv": printed(lambda row: " ".join(map(str, row))),
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_column_of_lists_is_the_data_whatever_stands_beside_it(tmp_path, name):
    pytest.importorskip("pyarrow" if "parquet" in name else "json")
    WRITERS[name](path := tmp_path / name)
    data = read_dataset(path)
    assert np.array_equal(data.X, X)
    assert data.y.tolist() == Y
    assert data.ids.tolist() == list("pqrs")
    assert any("'text', 'stars'" in note for note in data.notes)
    np.save(tmp_path / "new.npy", X)
    for new in (path, tmp_path / "new.npy"):
        assert np.array_equal(read_new_rows(new, data.columns, data.recipe).X, X)


def test_options_choose_among_the_lists_and_the_numbers(tmp_path):
    FRAME.assign(other=(2 * X).tolist()).to_csv(path := tmp_path / "a.csv", index=False)
    with pytest.raises(InputError, match=r"'vector', 'other'.*--layer"):
        read_dataset(path)
    with pytest.raises(InputError, match=r"'vektor' for --layer.*'vector'"):
        read_dataset(path, layer="vektor", ignore="other")
    data = read_dataset(path, layer="other", keep="stars")
    assert np.array_equal(data.X, np.column_stack([2 * X, FRAME.stars]))
    assert np.array_equal(read_new_rows(path, data.columns, data.recipe).X, data.X)
    assert read_dataset(path, ignore=["vector", "other"]).columns.tolist() == ["stars"]


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("[1.5 2.5 ... 3.5]", "line 3, column 'v' was cut short"),
        ("[1.5, 2.5, 3.5]", "line 3, column 'v' has 3 numbers, where most have 2"),
        ("[[1, 2], [3, 4]]", "several lists"),
        ("failed", "no list of numbers"),
        ("", "Sample 2 has no finite number"),
    ],
)
def test_a_damaged_list_is_refused_at_its_place(tmp_path, cell, message):
    (tmp_path / "a.csv").write_text(f'class,v\nx,"[1, 2]"\ny,"{cell}"\nx,"[3, 4]"\n')
    with pytest.raises(InputError, match=message):
        read_dataset(tmp_path / "a.csv")


def test_whole_numbers_and_bits_are_embeddings_too(tmp_path):
    (tmp_path / "a.csv").write_text("class,embedding\nx,1 -2 3 4\ny,5 6 7 -8\n")
    assert read_dataset(tmp_path / "a.csv").X.tolist() == [[1, -2, 3, 4], [5, 6, 7, -8]]
    pytest.importorskip("pyarrow")
    FRAME.assign(vector=(X > 0).tolist()).to_parquet(tmp_path / "a.parquet")
    assert np.array_equal(read_dataset(tmp_path / "a.parquet").X, X > 0)


def test_the_first_of_bare_lists_is_no_header(tmp_path):
    (tmp_path / "a.txt").write_text("".join(f"{row}\n" for row in X.tolist()))
    assert np.array_equal(read_dataset(tmp_path / "a.txt", None).X, X)


def test_packed_embeddings_are_refused_unless_they_are_left_out(tmp_path):
    packed = [base64.b64encode(row.tobytes()).decode() for row in X]
    FRAME.drop(columns="vector").assign(embedding=packed).to_csv(path := tmp_path / "a.csv")
    with pytest.raises(InputError, match="line 2, column 'embedding' is no list of numbers"):
        read_dataset(path)
    data = read_dataset(path, ignore="embedding")
    assert np.array_equal(read_new_rows(path, data.columns, data.recipe).X, data.X)


def test_the_values_of_sparse_vectors_are_not_taken_for_whole_ones(tmp_path):
    vectors = [{"indices": [i, 9], "values": [0.5, 1.5]} for i in range(4)]
    FRAME.assign(vector=vectors).to_json(path := tmp_path / "a.json", orient="records")
    with pytest.raises(InputError, match="hold sparse vectors"):
        read_dataset(path, layer="vector.values")


@pytest.mark.parametrize("orient", ["columns", "index", "split", "table"])
def test_a_table_in_one_json_object_is_no_single_row(tmp_path, orient):
    FRAME.to_json(tmp_path / "a.json", orient=orient)
    with pytest.raises(InputError, match='orient="records"'):
        read_dataset(tmp_path / "a.json", None)


def test_a_layer_chooses_among_the_matrices_of_an_npz_also_for_shared_features(tmp_path):
    np.savez(path := tmp_path / "a.npz", X=X, pca=X[:, :2])
    assert np.array_equal(read_dataset(path, layer="pca", features_of=path).X, X[:, :2])


@pytest.mark.parametrize("head", ["", "class\n", "label\n"])
def test_labels_alone_go_by_position_where_there_are_no_ids(tmp_path, head):
    np.save(tmp_path / "a.npy", X)
    (labels := tmp_path / "y.txt").write_text(head + "\n".join(Y) + "\n\n")
    data = read_dataset(tmp_path / "a.npy", labels=labels)
    assert data.y.tolist() == Y
    assert any("by position" in note for note in data.notes)
    labels.write_text(head + "\n".join([*Y, "NK"]))
    with pytest.raises(InputError, match="4 samples, but the label file has 5"):
        read_dataset(tmp_path / "a.npy", labels=labels)


def test_a_blank_line_among_labels_keeps_the_others_in_place(tmp_path):
    np.save(tmp_path / "a.npy", X)
    (tmp_path / "y.txt").write_text("0\n\n1\n0\n")
    np.save(tmp_path / "y.npy", [0, np.nan, 1, 0])
    for name in ("y.txt", "y.npy"):
        data = read_dataset(tmp_path / "a.npy", labels=tmp_path / name)
        assert np.array_equal(data.X, X[[0, 2, 3]])
        assert data.y.astype(float).tolist() == [0, 1, 0]
