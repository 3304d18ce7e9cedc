import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import mmwrite

from spherekernels.base.arrays import dense
from spherekernels.base.errors import InputError
from spherekernels.pipeline.config import resolve_config
from spherekernels.pipeline.digests import file_digest, source_checksum
from spherekernels.read.new_rows import read_new_rows
from spherekernels.read.reader import read_dataset

X = np.array([[1, 0, 90], [2, 3, 80]])
CELLS, FEATURES = ["AC-1", "GT-1"], ["g1", "g2", "CD3"]
TYPES = ["Gene Expression", "Gene Expression", "Antibody Capture"]


def write_run(folder, matrix="matrix.mtx", barcodes="barcodes.tsv", features="features.tsv", X=X):
    folder.mkdir(parents=True, exist_ok=True)
    mmwrite(folder / matrix, sparse.coo_array(X.T))
    (folder / barcodes).write_text("\n".join(CELLS))
    (folder / features).write_text("".join(map("{0}\t{0}\t{1}\n".format, FEATURES, TYPES)))
    return folder / matrix


def assert_genes(data):
    assert np.array_equal(dense(data.X), X[:, :2])
    assert (data.ids.tolist(), data.columns.tolist()) == (CELLS, FEATURES[:2])


@pytest.mark.parametrize("place", ["", "outs/filtered_feature_bc_matrix"])
def test_a_folder_is_read_checked_and_predicted_as_its_three_files(tmp_path, place):
    write_run(tmp_path / place)
    assert_genes(data := read_dataset(tmp_path))
    assert any("'CD3'" in note and "--feature-type" in note for note in data.notes)
    assert np.array_equal(read_new_rows(tmp_path, data.columns, data.recipe).X, data.X)
    config = resolve_config({"study": "s", "datasets": {"d": {"path": str(tmp_path)}}}, "config")
    digests = set(source_checksum(config.datasets["d"]).split())
    assert digests == set(map(file_digest, (tmp_path / place).iterdir()))


@pytest.mark.parametrize(("asked", "columns"), [("antibody capture", [2]), ("all", [0, 1, 2])])
def test_other_feature_types_are_read_on_request(tmp_path, asked, columns):
    data = read_dataset(write_run(tmp_path), feature_type=asked)
    assert np.array_equal(data.X, X[:, columns])
    assert np.array_equal(read_new_rows(tmp_path, data.columns, data.recipe).X, data.X)


@pytest.mark.parametrize(
    "names",
    [
        ("GSM1_a_matrix.mtx", "GSM1_a_barcodes.tsv", "GSM1_a_genes.tsv"),
        ("GSM1_a.mtx", "GSM1_a.barcodes.txt", "GSM1_a.features.txt"),
        ("GSM1_matrix_a.mtx", "GSM1_barcodes_a.tsv", "GSE7_features.tsv"),
    ],
)
def test_geos_prefixed_names_are_matched_or_the_missing_one_is_named(tmp_path, names):
    write_run(tmp_path, "GSM2_matrix.mtx", "GSM2_barcodes.tsv", "GSM2_features.tsv")
    assert_genes(read_dataset(matrix := write_run(tmp_path, *names)))
    with pytest.raises(InputError, match=r"one matrix\.mtx.*GSM2_matrix"):
        read_dataset(tmp_path)
    (tmp_path / names[2]).unlink()
    with pytest.raises(InputError, match=r"There is no GSM1\w*features\w*\.tsv"):
        read_dataset(matrix)
    assert np.array_equal(read_dataset(matrix, samples_in="columns").X, X)


@pytest.mark.parametrize(
    "names",
    [
        ("a_counts.mtx", "a_barcodes.tsv", "a_genes.tsv"),
        ("a_Matrix.mtx", "a_Barcodes.tsv", "a_Features.tsv"),
    ],
)
def test_a_matrix_under_another_name_finds_its_cells(tmp_path, names):
    assert_genes(read_dataset(write_run(tmp_path, *names)))


@pytest.mark.parametrize(
    "names",
    [
        ("umis.mtx", "barcodes.tsv", "genes.tsv"),
        ("GSM1_matrix.mtx", "GSM1_barcodes.tsv", "GSM2_features.tsv"),
    ],
)
def test_lists_that_may_belong_to_another_matrix_stop_the_reader(tmp_path, names):
    with pytest.raises(InputError, match=r"There is no .*--samples-in"):
        read_dataset(write_run(tmp_path, *names))


@pytest.mark.parametrize(
    ("var", "width", "is_noted"),
    [
        ({"feature_types": ["GEX", "GEX", "ADT"]}, 2, True),
        ({"feature_type": TYPES}, 2, True),
        ({"feature_type": ["lncRNA", "miRNA", "miRNA"]}, 3, False),
        ({"feature_types": ["Peaks", "Peaks", "Antibody Capture"]}, 3, True),
    ],
)
def test_the_assays_of_an_h5ad_are_never_mixed_in_silence(tmp_path, var, width, is_noted):
    cells = pytest.importorskip("anndata").AnnData(
        X, pd.DataFrame(index=CELLS), pd.DataFrame(var, FEATURES)
    )
    cells.write_h5ad(tmp_path / "a.h5ad")
    data = read_dataset(tmp_path / "a.h5ad")
    assert data.X.shape[1] == width
    assert any("--feature-type" in note for note in data.notes) == is_noted


@pytest.mark.parametrize("form", ["{}:{}", "{}_{}"])
def test_runs_that_share_barcodes_are_told_apart_by_their_folders(tmp_path, form):
    runs = [write_run(tmp_path / "ill"), write_run(tmp_path / "well", X=2 * X)]
    lines = [f"{form.format(run, cell)},{run}\n" for run in ("well", "ill") for cell in CELLS]
    (labels := tmp_path / "labels.csv").write_text("id,class\n" + "".join(lines))
    data = read_dataset(runs, labels=labels)
    assert (data.y.tolist(), data.X[:, 0].tolist()) == (["ill"] * 2 + ["well"] * 2, [1, 2, 2, 4])
    labels.write_text("id,class\nAC-1,x\nGT-1,y\n")
    with pytest.raises(InputError, match="as in 'ill:AC-1' and 'well:GT-1'"):
        read_dataset(runs, labels=labels)


@pytest.mark.parametrize("version", [2, 3])
def test_cell_rangers_hdf5_is_read(tmp_path, version):
    h5py = pytest.importorskip("h5py")
    stored = sparse.csc_array(X.T[:version])
    with h5py.File(tmp_path / "a.h5", "w") as file:
        group = file.create_group("matrix" if version == 3 else "GRCh38")
        for name in ("data", "indices", "indptr", "shape"):
            group[name] = getattr(stored, name)
        group["barcodes"] = np.array(CELLS, "S")
        group["features/id" if version == 3 else "genes"] = np.array(FEATURES[:version], "S")
        if version == 3:
            group["features/feature_type"] = np.array(TYPES, "S")
    assert_genes(read_dataset(tmp_path / "a.h5"))


def test_an_h5ad_gives_its_genes_or_an_obsm_and_is_not_judged_by_the_rest(tmp_path):
    anndata, h5py = pytest.importorskip("anndata"), pytest.importorskip("h5py")
    obs, var = pd.DataFrame(index=CELLS), pd.DataFrame({"feature_types": TYPES}, FEATURES)
    anndata.AnnData(X, obs, var, obsm={"X_pca": -X}).write_h5ad(path := tmp_path / "a.h5ad")
    with h5py.File(path, "a") as file:
        file.create_dataset("obsp/huge", (10**5, 10**5), "f4", chunks=True)
    assert_genes(read_dataset(path))
    with h5py.File(path, "a") as file:
        del file["X"]
    assert np.array_equal(read_dataset(path, layer="X_pca").X, -X)
    with pytest.raises(InputError, match="no matrix X, but has 'X_pca'"):
        read_dataset(path)


def test_the_bytes_of_an_old_h5ad_become_text(tmp_path):
    pytest.importorskip("anndata")
    with pytest.importorskip("h5py").File(tmp_path / "a.h5ad", "w") as file:
        file["X"] = X[:, :2].astype("f4")
        fields = [("index", "S4"), ("class", "S4")]
        file["obs"] = np.array(list(zip(CELLS, ["gut", "skin"], strict=True)), fields)
        file["var"] = np.array([("g1",), ("g2",)], fields[:1])
    assert_genes(data := read_dataset(tmp_path / "a.h5ad"))
    assert data.y.tolist() == ["gut", "skin"]
