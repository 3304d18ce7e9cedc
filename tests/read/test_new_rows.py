import numpy as np
import pytest

from spherekernels.base.arrays import dense
from spherekernels.base.errors import InputError
from spherekernels.read.new_rows import read_new_rows
from spherekernels.read.reader import read_dataset

TABLE = "id,class,a,b,c\np,x,1,2,3\nq,y,4,5,6\n"


@pytest.fixture
def read(tmp_path):
    def read(old, new, ending="txt", **options):
        (tmp_path / f"old.{ending}").write_text(old)
        (tmp_path / f"new.{ending}").write_text(new)
        data = read_dataset(tmp_path / f"old.{ending}", **options)
        return read_new_rows(tmp_path / f"new.{ending}", data.columns, data.recipe)

    return read


@pytest.mark.parametrize(
    "new",
    [
        "id,a,b,c\nr,7,8,9\n",
        "C;class;extra;a;id;b\n9;x;1;7;r;8\n",
        "gene,r\nc,9\nb,8\nother,1\na,7\n",
    ],
)
def test_columns_are_matched_by_name_on_either_side(read, new):
    rows = read(TABLE, new)
    assert (rows.X.tolist(), rows.ids.tolist()) == ([[7, 8, 9]], ["r"])


def test_a_bad_row_is_marked_and_the_others_stand(read):
    rows = read(TABLE, "a,b,c\n1,,3\n1,2,oops\n0,0,0\n7,8,9\n")
    assert [text[-4:] for text in rows.problems] == [" 'b'", " 'c'", "zero", ""]
    assert dense(rows.X).tolist() == [[0, 0, 0]] * 3 + [[7, 8, 9]]


@pytest.mark.parametrize("new", ["a,c\n1.5,2.5\n", "a,c\n-1,2\n"])
def test_a_missing_measurement_is_an_error_that_names_the_cure(read, new):
    with pytest.raises(InputError, match=r"lacks 1 column of the model: 'b'.*--features-of"):
        read(TABLE, new)


@pytest.mark.parametrize(("a", "c"), [(7, 9), (0.25, 0.75), (12.5, 87.5)])
@pytest.mark.parametrize(
    "layout",
    [
        "#OTU ID\tr\nc\t{c}\na\t{a}\n",
        "taxon\tr\nc\t{c}\na\t{a}\n",
        "r\tq\nc\t{c}\t{c}\na\t{a}\t{a}\n",
        "id,site,c,a\nr,gut,{c},{a}\n",
    ],
)
def test_an_unseen_taxon_is_zero_in_every_layout(read, layout, a, c):
    rows = read(TABLE, layout.format(a=a, c=c))
    assert rows.X[0].tolist() == [a, 0, c]
    assert "'b'" in " ".join(rows.notes)


@pytest.mark.parametrize(
    ("old", "new", "ending"),
    [
        ("x\tred fox\ny\tblue fox\n", "Fox, red FOX\ngreen\n", "txt"),
        ("class,text\nx,red fox\ny,blue fox\n", 'id,text\np,"Fox, red FOX"\nq,green\n', "csv"),
    ],
)
def test_documents_are_counted_in_the_models_vocabulary(read, old, new, ending):
    rows = read(old, new, ending)
    assert dense(rows.X).tolist() == [[0, 2, 1], [0, 0, 0]]
    assert rows.problems.tolist() == ["", "has no known word"]


def test_returns_and_degrees_are_redone(read):
    rows = read(TABLE, "c,b,a\n110,100,10\n1,-1,1\n", returns=True, clip=0.5)
    assert np.allclose(rows.X, [[0.5, np.log(1.1)], [0, 0]])
    assert "price" in rows.problems[1]
    assert np.allclose(read(TABLE, "b,a\n90,0\n", latitude="a", longitude="b").X, [[0, 1, 0]])


def test_unnamed_columns_go_by_position_and_must_be_as_many(tmp_path):
    np.save(tmp_path / "new.npy", [[1, 2, 3]])
    assert read_new_rows(tmp_path / "new.npy", ["0", "1", "2"], "").X.tolist() == [[1, 2, 3]]
    with pytest.raises(InputError, match="3 unnamed columns, but the model needs 2"):
        read_new_rows(tmp_path / "new.npy", ["0", "1"], "")
    with pytest.raises(InputError, match="damaged"):
        read_new_rows(tmp_path / "new.npy", ["0"], "[1]")


@pytest.mark.parametrize("name", ["id", "who"])
def test_repeated_and_empty_ids_stay_with_their_rows(read, name):
    rows = read(TABLE.replace("id", name), f"a,b,c,{name}\n1,2,3,r\n1,2,3,r\n7,8,9,\n")
    assert (rows.ids.tolist(), len(rows.X)) == (["r", "r", ""], 3)


def test_a_file_without_rows_is_refused(read, tmp_path):
    with pytest.raises(InputError, match=r"new\.txt: .* no rows"):
        read(TABLE, "a,b,c\n")
    np.save(tmp_path / "new.npy", np.empty((0, 2)))
    with pytest.raises(InputError, match=r"new\.npy: .* no rows"):
        read_new_rows(tmp_path / "new.npy", ["0", "1"], "")


@pytest.fixture(params=["red\tred fox\ny\tblue fox\n", "class,text\nred,red fox\ny,blue fox\n"])
def read_documents(request, tmp_path):
    (old := tmp_path / ("old.csv" if "," in request.param else "old.txt")).write_text(request.param)
    data = read_dataset(old)

    def read(text, name="new.tsv"):
        (tmp_path / name).write_text(text)
        return read_new_rows(tmp_path / name, data.columns, data.recipe, set(data.y))

    return read


@pytest.mark.parametrize(
    ("new", "ids"),
    [
        ("blue fox\nred\tfox fox\ny\tred\n", "123"),
        ("a blue\tfox\nfox\tfox\nred\n", "123"),
        ("text\nblue\tfox\nfox fox\nred\n", "234"),
        ("id\ttext\np\tblue\tfox\np\tfox fox\nq\tred\n", "ppq"),
        ('text\tclass\tid\n"blue\t\nfox"\tred\tp\nfox fox\t\tq\nred\ty\tr\n', "pqr"),
        ('id\tbody\np\t"blue fox\nq\tfox fox\nr\tred\n', "pqr"),
        ("id,text\np,blue fox\np,fox fox\nq,red\n", "ppq"),
        ("My texts\n\nid\ttext\np\tblue fox\nq\tfox fox\nr\tred\n", "pqr"),
        ("7\tblue fox\n8\tfox fox\n9\tred\n", "789"),
    ],
)
def test_every_new_document_is_read_whole(read_documents, new, ids):
    rows = read_documents(new)
    assert dense(rows.X).tolist() == [[1, 1, 0], [0, 2, 0], [0, 0, 1]]
    assert rows.ids.tolist() == list(ids)


def test_a_doubtful_start_of_a_document_stops_the_reader(read_documents):
    with pytest.raises(InputError, match="line 1, 'blue' before the tab"):
        read_documents("blue\tfox\nfox\tfox\n")
    with pytest.raises(InputError, match=r"--no-header|no column 'text'"):
        read_documents("p,a blue fox\nq,a red fox\n", "new.csv")
