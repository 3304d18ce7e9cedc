import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import mmwrite
from sklearn.datasets import dump_svmlight_file
from sklearn.feature_extraction.text import CountVectorizer

from spherekernels.base.arrays import dense
from spherekernels.base.errors import InputError
from spherekernels.pipeline.digests import file_digest, source_checksum
from spherekernels.read.reader import read_dataset
from spherekernels.study.sources import Source

X = np.array([[1.5, 0, 2], [0, 3, 0], [4, 5, 6]])
Y, IDS = ["1", "2", "1"], ["007", "b", "c"]
FRAME = pd.DataFrame(X, index=IDS, columns=["u", "v", "w"]).assign(**{"class": Y})
TEXTS = ["The café is open, the bar not", "dogs chase cats", "cats chase 2 cats"]


def write_anndata(path):
    anndata = pytest.importorskip("anndata")
    anndata.AnnData(X, obs=FRAME[["class"]], layers={"twice": 2 * X}).write_h5ad(path)


WRITERS = {
    "a.npy": lambda path: np.save(path, X),
    "sparse.npz": lambda path: sparse.save_npz(path, sparse.csc_array(X)),
    "a.mtx": lambda path: mmwrite(path, sparse.coo_array(X)),
    "a.svm": lambda path: dump_svmlight_file(X, [1, 2, 1], str(path), zero_based=False),
    "svm.txt": lambda path: dump_svmlight_file(X, [1, 2, 1], str(path)),
    "a.npz": lambda path: np.savez(path, X=X, y=[1, 2, 1], ids=IDS),
    "a.xlsx": lambda path: FRAME.to_excel(path, startrow=2, startcol=1),
    "a.parquet": FRAME.to_parquet,
    "a.h5ad": write_anndata,
}
LIBRARIES = {"a.xlsx": "openpyxl", "a.parquet": "pyarrow.parquet", "a.h5ad": "anndata.io"}


def written(folder, name):
    pytest.importorskip(LIBRARIES.get(name, "numpy"))
    WRITERS[name](folder / name)
    return folder / name


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_back_what_its_library_wrote(tmp_path, name):
    data = read_dataset(written(tmp_path, name))
    assert np.array_equal(dense(data.X), X)
    assert (data.y is None) if name in ("a.npy", "sparse.npz", "a.mtx") else data.y.tolist() == Y
    assert data.ids.tolist() == (IDS if name in ("a.npz", *LIBRARIES) else ["1", "2", "3"])


@pytest.mark.parametrize("name", ["a.npy", "a.npz", "a.mtx", *LIBRARIES])
def test_a_truncated_file_is_refused_by_name(tmp_path, name):
    path = written(tmp_path, name)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    with pytest.raises(InputError, match=name):
        read_dataset(path)


@pytest.mark.parametrize("name", LIBRARIES)
def test_a_missing_library_names_its_extra(tmp_path, monkeypatch, name):
    path = written(tmp_path, name)
    monkeypatch.setitem(sys.modules, LIBRARIES[name], None)
    with pytest.raises(InputError, match=r'pip install "\.\[(excel|parquet|anndata)\]"'):
        read_dataset(path)


def test_nothing_is_unpickled(tmp_path):
    np.save(tmp_path / "a.npy", X.astype(object))
    with pytest.raises(InputError, match="Object arrays cannot be loaded"):
        read_dataset(tmp_path / "a.npy")


def test_a_layer_can_be_chosen(tmp_path):
    assert np.array_equal(read_dataset(written(tmp_path, "a.h5ad"), layer="twice").X, 2 * X)


def test_two_sheets_of_data_need_a_choice(tmp_path):
    pytest.importorskip("openpyxl")
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        FRAME.to_excel(book, sheet_name="old")
        FRAME[:2].to_excel(book, sheet_name="new")
    with pytest.raises(InputError, match="--sheet"):
        read_dataset(tmp_path / "a.xlsx")
    assert np.array_equal(read_dataset(tmp_path / "a.xlsx", sheet="new").X, X[:2])


def test_a_10x_matrix_takes_its_names_from_the_files_beside_it(tmp_path):
    mmwrite(tmp_path / "matrix.mtx", sparse.coo_array(X[:2].T))
    (tmp_path / "barcodes.tsv").write_text("AC-1\nGT-1\n")
    (tmp_path / "features.tsv").write_text("g1\tA\ng2\tB\ng3\tC\n")
    data = read_dataset(tmp_path / "matrix.mtx")
    assert np.array_equal(data.X, X[:2])
    assert (data.ids.tolist(), data.columns.tolist()) == (["AC-1", "GT-1"], ["A", "B", "C"])


@pytest.mark.parametrize(
    ("ending", "head", "line"),
    [
        ("txt", "", "{}\t{}\n"),
        ("txt", "My corpus\n\nlabel\ttext\n", "{}\t{}\r\n"),
        ("txt", "", "__label__{} {}\n"),
        ("txt", "class;review\n", "{};{}\n"),
        ("csv", "class,review\n", '{},"{}"\n'),
    ],
)
def test_stacked_documents_are_counted_as_scikit_learn_counts_them(tmp_path, ending, head, line):
    paths = [tmp_path / f"train.{ending}", tmp_path / f"test.{ending}"]
    for path, part in zip(paths, (slice(2), slice(2, 3)), strict=True):
        path.write_text(head + "".join(map(line.format, Y[part], TEXTS[part])), encoding="utf-8")
    form = {"format": "documents"} if "corpus" in head else {}
    data = read_dataset(paths, split="file", **form)
    counter = CountVectorizer(token_pattern=r"\w+")
    assert np.array_equal(dense(data.X), counter.fit_transform(TEXTS).toarray())
    assert data.columns.tolist() == counter.get_feature_names_out().tolist()
    assert (data.y.tolist(), data.is_test.tolist()) == (Y, [False, False, True])


def test_the_files_beside_a_10x_matrix_count_in_its_checksum(tmp_path):
    for name in ("matrix.mtx", "barcodes.tsv.gz", "genes.tsv"):
        (tmp_path / name).write_text(name)
    entry = Source(path=str(tmp_path / "matrix.mtx"))
    assert set(source_checksum(entry).split()) == set(map(file_digest, tmp_path.iterdir()))


def test_words_keep_their_combining_marks(tmp_path):
    (tmp_path / "a.txt").write_text(
        "x\tमेरी किताब\ny\tहिंदी किताब cafe\u0301 CAFÉ\n", encoding="utf-8"
    )
    assert set(read_dataset(tmp_path / "a.txt").columns) == {"café", "किताब", "मेरी", "हिंदी"}
