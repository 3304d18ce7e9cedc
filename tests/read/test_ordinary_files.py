"""Files as common tools write them need no option."""

import zipfile

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import mmwrite

from spherekernels.base.arrays import dense
from spherekernels.base.errors import InputError
from spherekernels.read.new_rows import read_new_rows
from spherekernels.read.reader import read_dataset

VECTORS = 'of 0.5 -1.5 2.5\n" 1.5 0.25 -3.0\nnull 2.0 4.5 1e-05\n'
ROWS = [[0.5, -1.5, 2.5], [1.5, 0.25, -3], [2, 4.5, 1e-5]]


@pytest.fixture
def write(tmp_path):
    def write(text, name="data.txt"):
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        path.write_text(text.replace("~", "\t"))
        return path

    return write


@pytest.mark.parametrize(
    ("text", "ids", "X"),
    [
        (VECTORS, ["of", '"', "null"], ROWS),
        ("3 3\n \n" + VECTORS, ["of", '"', "null"], ROWS),
        (
            '!Series_title~"T"\n!Sample_title~"a"~"b"\n!series_matrix_table_begin\n'
            '"ID_REF"~"GSM1"~"GSM2"\n101~1.5~2\n102~3~4\n!series_matrix_table_end\n',
            ["GSM1", "GSM2"],
            [[1.5, 3], [2, 4]],
        ),
        ("id,a,b\n,mg,mg\np,1,2\nq,3,4\n", ["p", "q"], [[1, 2], [3, 4]]),
        ("id,depth,t\n,m,degree_C\np,1,2\nq,3,4\n", ["p", "q"], [[1, 2], [3, 4]]),
        (
            "ID~A~B\nk__B~9~9\nk__B|g__unclassified~6~1\nk__B|g__G~3~8\nk__B|g__G|s__s~3~8\n",
            ["A", "B"],
            [[6, 3], [1, 8]],
        ),
    ],
)
def test_a_tools_file_gives_its_samples(write, text, ids, X):
    data = read_dataset(write(text), None)
    assert (data.ids.tolist(), dense(data.X).tolist()) == (ids, X)


def test_a_qiime_artifact_gives_its_table(tmp_path):
    with zipfile.ZipFile(tmp_path / "table.qza", "w") as archive:
        archive.writestr("0a/provenance/data/action.yaml", "")
        archive.writestr("0a/data/table.tsv", "#OTU ID\tp\tq\nu\t1\t2\nv\t3\t4\n")
    assert read_dataset(tmp_path / "table.qza", None).X.tolist() == [[1, 3], [2, 4]]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("{}/quant.sf", "Name~Length~EffectiveLength~TPM~NumReads\nt~90~80~7~{}\n"),
        ("{}/abundance.tsv", "target_id~length~eff_length~est_counts~tpm\nt~90~80~{}~7\n"),
        (
            "{}.genes.results",
            "gene_id~transcript_id(s)~length~effective_length~expected_count~TPM~FPKM\n"
            "g~t~90~80~{}~7~6\n",
        ),
    ],
)
def test_a_quantifiers_files_give_their_estimated_reads(write, name, text):
    data = read_dataset([write(text.format(n), name.format(f"s{n}")) for n in (2, 3)], None)
    assert (data.ids.tolist(), data.X.tolist()) == (["s2", "s3"], [[2], [3]])


def test_one_number_is_one_class_in_svmlight(write):
    assert read_dataset(write("+1 1:2\n1.0 2:1\n-1 1:4\n")).y.tolist() == ["+1", "+1", "-1"]


def test_one_column_of_sentences_is_documents(write):
    path = write('review\nvery good\n"bad, and late too"\nnot so bad\nall fine\n', "a.csv")
    assert read_dataset(path, None).texts[1] == "bad, and late too"


def test_a_fasttext_label_may_come_last(write):
    data = read_dataset(write("so good __label__up\nso bad __label__down\n"))
    assert (data.y.tolist(), data.columns.tolist()) == (["up", "down"], ["bad", "good", "so"])


def test_a_combined_kraken_report_is_refused(write):
    with pytest.raises(InputError, match="Kraken report"):
        read_dataset(write("#Number of Samples: 1\n#perc~tot_all~A_all\n9.0~2~2\n"), None)


def test_labels_match_past_a_reports_ending_and_a_row_of_comments(write):
    labels = write("sample-id~class\n#note~about\nA~x\nB~y\n", "map.tsv")
    text = "#Classification~A.kreport2~B.k2report\nk__B|s__u~1~2\nk__B|s__v~3~4\n"
    data = read_dataset(write(text), labels=labels)
    assert (data.ids.tolist(), data.y.tolist()) == (["A", "B"], ["x", "y"])
    assert not any("without a sample" in note for note in data.notes)


def test_genes_are_shown_by_symbol_and_matched_by_symbol_or_id(write, tmp_path):
    X, ids = np.array([[1.0, 2, 3], [4, 5, 6]]), ["E1", "E2", "E3"]
    write("c1\nc2\n", "run/barcodes.tsv")
    write("E1~CD4\nE2~TWIN\nE3~TWIN\n", "run/features.tsv")
    mmwrite(tmp_path / "run/matrix.mtx", sparse.coo_array(X.T))
    genes = pd.DataFrame({"gene_ids": ids}, ["OLD4", "TWIN", "TWIN-1"])
    pytest.importorskip("anndata").AnnData(X, var=genes).write_h5ad(tmp_path / "a.h5ad")
    files = [tmp_path / "run", tmp_path / "a.h5ad"]
    assert read_dataset(files[0], None).columns.tolist() == ["CD4", "E2", "E3"]
    assert read_dataset(files[0], None, ignore="E1").columns.tolist() == ["E2", "E3"]
    for data in (read_dataset(path, None) for path in files):
        for new in (*files, pd.DataFrame(X, columns=ids)):
            assert np.array_equal(read_new_rows(new, data.columns, data.recipe).X, X)
    assert np.array_equal(read_new_rows(files[0], ids, "").X, X)  # a model that knows only ids
