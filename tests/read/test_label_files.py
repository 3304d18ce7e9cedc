import pytest

from spherekernels.base.arrays import dense
from spherekernels.base.errors import InputError
from spherekernels.read.reader import read_dataset

LABELS = "#SampleID\tclass\twho\nq\tNone\t2\np\tsick\t1\n"


@pytest.fixture
def read(tmp_path):
    def read(counts, labels, **options):
        (tmp_path / "counts.txt").write_text(counts)
        (tmp_path / "labels.txt").write_text(labels)
        return read_dataset(tmp_path / "counts.txt", labels=tmp_path / "labels.txt", **options)

    return read


@pytest.mark.parametrize(
    "counts",
    [
        "# From biom\n#OTU ID\tp\tq\ttaxonomy\n11\t1\t3\t\n12\t2\t4\tk__A; p__B\n",
        "#OTU ID\tp\tq\n11\t1\t3\n12\t2\t4\nTotal\t3\t7\n",
        '"p","q"\n"g1",1,3\n"g2",2,4\n',
        "gene,p,q\ng1,1,3\ng2,2,4\n",
        "p,q\n1,3\n2,4\n",
        "name,g1,g2\np,1,2\nq,3,4\n",
    ],
)
def test_labels_follow_ids_on_whichever_side_they_are(read, counts):
    data = read(counts, LABELS, group="who")
    assert dense(data.X).tolist() == [[1, 2], [3, 4]]
    assert (data.y.tolist(), data.groups.tolist()) == (["sick", "None"], ["1", "2"])


def test_samples_and_labels_without_a_partner_are_named(read):
    data = read("id,a,b\np,1,2\nr,3,4\n", LABELS)
    assert data.ids.tolist() == ["p"]
    assert "Left out 1 sample without a label: 'r'." in data.notes
    assert "Left out 1 label without a sample: 'q'." in data.notes


@pytest.mark.parametrize(
    ("counts", "labels", "message"),
    [
        ("X1.a,X2.b\ng,1,2\nh,3,4\n", "id,class\n1-a,x\n2-b,y\n", "'1-a'.*'X1.a'.*R has renamed"),
        ("id,p,q\np,1,2\nq,3,4\n", LABELS, "--samples-in"),
        ("id,a,b\np,1,2\n", "id,class\np,x\np,y\n", "'p' has two rows"),
        ("id,a,b\np,1,2\n", "id,class\np,\n", "every sample is empty"),
        ("id,a,b\np,1,2\n", "class\nx\n", "never matched by position"),
        ("5,6\n7,8\n", "id,class\n0,x\n1,y\n", "never matched by position"),
        ("#OTU ID\tp\tq\n1\t1.401\t3\n2\t2\t4\n", LABELS, "--decimal"),
    ],
)
def test_a_doubtful_match_stops_the_reader(read, counts, labels, message):
    with pytest.raises(InputError, match=message):
        read(counts, labels)


@pytest.mark.parametrize("counts", ["name,a,b\np,1,2\nq,3,4\n", "#OTU ID,p,q\na,1,3\nb,2,4\n"])
@pytest.mark.parametrize("first", [("u", "v"), ("u", "u")])
def test_a_label_files_ids_are_found_by_their_values_in_any_column(read, counts, first):
    data = read(counts, "site,class,sample\n{},x,q\n{},y,p\n".format(*first))
    assert (data.ids.tolist(), data.y.tolist()) == (["p", "q"], ["y", "x"])
    assert data.facts.table.to_dict("list") == {"site": list(first[::-1])}
    assert "The ids are in the column 'sample' of labels.txt." in data.notes


@pytest.mark.parametrize(
    ("first", "other", "ids"),
    [("site", "sample", "12"), ("site", "well", "pq"), ("sample_id", "patient", "pq")],
)
def test_a_column_that_may_agree_by_chance_is_not_taken_for_the_ids(read, first, other, ids):
    counts = "id,a,b\n{},1,2\n{},3,4\n".format(*ids)
    with pytest.raises(InputError, match="No id matches"):
        read(counts, f"{first},class,{other}\nu,x,{ids[1]}\nv,y,{ids[0]}\n")


def test_a_stated_column_of_ids_is_the_only_one_that_is_tried(read):
    with pytest.raises(InputError, match="No id matches"):
        read("name,a,b\np,1,2\nq,3,4\n", "site,class,sample\nu,x,q\nv,y,p\n", id="site")
