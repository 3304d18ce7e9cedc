"""A column that describes the samples is no taxon, in training and in new rows."""

import numpy as np
import pandas as pd
import pytest

from spherekernels.base.arrays import dense
from spherekernels.read.new_rows import read_new_rows
from spherekernels.read.reader import read_dataset

RNG = np.random.default_rng(0)
COUNTS = pd.DataFrame(RNG.negative_binomial(0.4, 0.02, (30, 40))).add_prefix("microbe ")
AGE = RNG.integers(20, 80, 30)


@pytest.mark.parametrize(
    ("name", "cells"),
    [("Age (years)", AGE), ("host_age", np.r_[np.nan, AGE[1:]]), ("score", AGE - 50)],
)
def test_an_odd_column_is_a_fact_and_counts_for_nothing_in_new_rows(name, cells):
    table = COUNTS.assign(**{name: cells})
    data = read_dataset(table, None)
    assert np.array_equal(dense(data.X), COUNTS)
    assert data.facts.table[name].iloc[1] == f"{cells[1]:g}"
    assert any(repr(name) in note and "--keep" in note for note in data.notes)
    for rows, recipe in ((table[:2], data.recipe), (table, read_dataset(COUNTS, None).recipe)):
        assert (read_new_rows(rows, data.columns, recipe).matched == 1).all()


def test_a_model_that_was_trained_with_the_column_still_gets_it():
    table = COUNTS.assign(age=AGE)
    data = read_dataset(table, None, keep="age")
    assert np.array_equal(dense(read_new_rows(table, data.columns, "").X), table)


def test_age_stays_among_measurements_and_among_words():
    measured = pd.DataFrame(RNG.normal(50, 5, (30, 20))).add_prefix("m").assign(age=AGE)
    texts = pd.DataFrame({"text": [f"age of word{i} " * i for i in range(1, 30)]})
    for table in (measured, texts, COUNTS.assign(age=AGE % 3 // 2)):
        assert "age" in read_dataset(table, None).columns


def test_what_follows_the_taxa_of_a_qiime_bar_plot_is_metadata(tmp_path):
    (path := tmp_path / "level-2.csv").write_text(
        "index,d__B;p__F,d__B;__,Unassigned;__,class,dose\nu,1.0,2.0,0.0,x,5\nv,3.0,4.0,1.0,y,6\n"
    )
    data = read_dataset(path)
    assert (data.X.tolist(), data.facts.table.dose.tolist()) == ([[1, 2, 0], [3, 4, 1]], ["5", "6"])
