"""Every column that is no feature stays beside its row."""

import numpy as np
import pandas as pd
import pytest

from spherekernels.cli import main
from spherekernels.read.reader import read_dataset

TABLE = "id,class,subject_id,site,age,a,b\np,x,007,NA,41.50,1,2\nq,y,8,EU,NA,3,4\nr,y,8,,7,5,6\n"


def facts_of(*arguments, **options):
    return read_dataset(*arguments, **options).facts.table.to_dict("list")


def test_text_ids_and_ignored_columns_are_facts_as_they_were_written(write):
    data = read_dataset(write(TABLE), ignore="age", group="Subject ID")
    assert data.facts.table.to_dict("list") == {
        "subject_id": ["007", "8", "8"],
        "site": ["NA", "EU", ""],
        "age": ["41.50", "", "7"],
    }
    assert (list(data.facts.table.index), data.facts.roles) == ([*"pqr"], {"group": "subject_id"})


def test_the_target_is_no_fact_and_a_dropped_row_takes_its_facts_along(write):
    facts = facts_of(write(TABLE), target="age", drop_missing=True)
    assert facts == {"class": ["x", "y"], "subject_id": ["007", "8"], "site": ["NA", ""]}


@pytest.mark.parametrize(
    ("text", "options", "more"),
    [
        ("id,class,n,text\np,x,a,red fox\nq,y,b,blue owl\n", {}, {}),
        ('id,class,n,v\np,x,a,"[1, 2]"\nq,y,b,"[3, 4]"\n', {}, {}),
        ("gene,p,q\nclass,x,y\nn,a,b\ng,1,2\nh,3,4\n", {"samples_in": "columns"}, {}),
        (
            "id,class,n,lat,lon,m\np,x,a,1.0,2,5\nq,y,b,3,4,6\n",
            {"latitude": "lat", "longitude": "lon"},
            {"lat": ["1.0", "3"], "lon": ["2", "4"], "m": ["5", "6"]},
        ),
    ],
)
def test_facts_stand_beside_every_kind_of_feature(write, text, options, more):
    assert facts_of(write(text), **options) == {"n": ["a", "b"]} | more


def test_a_label_file_gives_all_its_columns_and_wins_a_shared_name(write):
    labels = write("id,kind,Site,bmi\nq,m,gut,20\np,n,skin,31\np,n,skin,32\n", "labels.csv")
    assert facts_of(write(TABLE), "kind", labels, ignore="age") == {
        "Site": ["skin", "gut"],
        "bmi": ["", "20"],
        "class": ["x", "y"],
        "subject_id": ["007", "8"],
        "age": ["41.50", ""],
    }


def test_stacked_files_give_the_union_of_their_facts(write):
    paths = [
        write("id,class,who,split,a\np,x,1,u,1\n"),
        write("id,Class,WHO,a\nq,y,2,3\n", "b.csv"),
    ]
    data = read_dataset(paths, group="who", split="file")
    assert data.facts.table.split.tolist() == ["u", ""]
    assert [*data.y, *data.groups, *data.is_test] == ["x", "y", "1", "2", False, True]


def test_bookkeeping_and_other_ranks_are_no_facts(write):
    path = write("id,site,UNCLASSIFIED,k__B,k__B|s__u\np,a,9,8,8\nq,a,9,7,7\n")
    assert facts_of(path, None) == {"site": ["a", "a"]}


def test_the_arrays_of_an_npz_and_the_obs_of_an_h5ad_are_facts(tmp_path):
    np.savez(tmp_path / "a.npz", X=np.eye(2), y=[0, 1], batch=["u", "v"])
    assert facts_of(tmp_path / "a.npz") == {"batch": ["u", "v"]}
    obs = pd.DataFrame({"class": ["x", "y"], "depth": [1.5, np.nan]}, ["p", "q"])
    pytest.importorskip("anndata").AnnData(np.eye(2), obs).write_h5ad(tmp_path / "a.h5ad")
    assert facts_of(tmp_path / "a.h5ad") == {"depth": ["1.5", ""]}


def test_inspect_lists_the_facts(write, capsys):
    assert main(["inspect", str(write(TABLE)), "--ignore", "age"]) == 0
    assert "facts    3: 'subject_id', 'site', 'age'\n" in capsys.readouterr().out
