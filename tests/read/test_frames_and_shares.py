"""A DataFrame reads as its file does, and traces go alike from training rows and new ones."""

import pandas as pd
import pytest

from spherekernels.base.arrays import dense
from spherekernels.base.errors import InputError
from spherekernels.read.new_rows import read_new_rows
from spherekernels.read.reader import read_dataset

TABLE = "name,class,subject_id,a,b\np,x,7,1,999\nq,y,7,30,70\n"


@pytest.mark.parametrize("index", [None, 0])
@pytest.mark.parametrize(
    ("text", "options"),
    [
        (TABLE, {}),
        (",class,a,b\np,x,1,2\nq,y,3,4\n", {}),
        ("class,a,b\nx,1,2\nx,5,2\ny,3,4\n", {}),
        ("#OTU ID,p,q\n11,1,2\n12,3,4\n13,5,0\n", {"label": None}),
        ('id,class,v\np,x,"[1.5, 2]"\nq,y,"[3, 4.5]"\n', {}),
        ("id,class,text\np,x,red fox\nq,y,blue owl\n", {}),
        ("id,class,2020-01-03,2020-01-02,2020-01-06\np,x,1,2,4\nq,y,3,4,5\n", {"returns": True}),
    ],
)
def test_a_dataframe_gives_the_rows_of_its_file(write, text, options, index):
    path = write(text)
    frame = pd.read_csv(path, index_col=index)
    if options.get("returns"):
        frame = frame.rename(columns=lambda name: pd.Timestamp(name) if "-" in name else name)
    data, own = read_dataset(path, **options), read_dataset(frame, **options)
    new = read_new_rows(frame, data.columns, data.recipe)
    for rows in (own, new):
        assert dense(rows.X).tolist() == dense(data.X).tolist()
        assert (list(rows.ids), list(rows.columns)) == (list(data.ids), list(data.columns))


def test_a_message_names_the_dataframe():
    with pytest.raises(InputError, match=r"^the DataFrame: It has no column 'kind'"):
        read_dataset(pd.DataFrame({"a": [1, 2]}), "kind")


@pytest.mark.parametrize(("who", "ids"), [([5, 5], ["5:1", "5:2"]), ([5, 6], ["5", "6"])])
def test_the_levels_of_an_index_are_no_features(who, ids):
    frame = pd.DataFrame({"who": who, "round": [1, 2], "a": [3, 4], "b": [5, 6]})
    data = read_dataset(frame.set_index(["who", "round"]), None)
    assert (list(data.ids), list(data.columns)) == (ids, ["a", "b"])
    assert data.facts.table["round"].tolist() == ["1", "2"]


def test_the_group_none_is_no_column(write):
    assert read_dataset(write(TABLE), group="none").groups is None


def test_cells_under_the_least_share_are_zero_in_training_and_in_new_rows(write):
    data = read_dataset(write(TABLE), least_share=0.01)
    assert dense(data.X).tolist() == [[0, 999], [30, 70]]
    path = write("a,b,other\n1,99,5000\n1,200,0\n-1,3,0\n", "new.csv")
    new = read_new_rows(path, data.columns, data.recipe)
    assert dense(new.X).tolist() == [[1, 99], [0, 200], [0, 0]]
    assert "negative" in new.problems[2]


def test_the_least_share_is_refused_where_there_are_no_shares(write):
    with pytest.raises(InputError, match="negative in column 'a'"):
        read_dataset(write(TABLE.replace("30", "-30")), least_share=0.01)
    with pytest.raises(InputError, match="no shares"):
        read_dataset(write(TABLE), least_share=0.01, returns=True)
