import json
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from spherekernels.read import loaders
from spherekernels.read.loaders import LOADERS


def test_heathrow_and_kennedy_are_5540_km_apart():
    airports = LOADERS["airports"].load()
    heathrow, kennedy = (airports.X[airports.ids == code][0] for code in ("EGLL", "KJFK"))
    assert 6371 * np.arccos(heathrow @ kennedy) == pytest.approx(5540, abs=5)
    assert airports.y[airports.ids == "EGLL"] == "Europe"
    assert len(set(airports.y)) == 6


def test_the_predicted_gene_is_the_class_and_no_column(monkeypatch):
    calls = [("t1", "TP53"), ("t1", "A"), ("t1", "A"), ("t2", "B"), ("t3", "TP53"), ("t2", "A")]
    table = pd.DataFrame(calls, columns=["Tumor_Sample_Barcode", "Hugo_Symbol"], dtype="category")
    monkeypatch.setattr(loaders, "_from_r", lambda *file: SimpleNamespace(data=table))
    tumours = LOADERS["tp53_lgg"].load("a file")
    assert (tumours.ids.tolist(), tumours.columns.tolist()) == (["t1", "t2"], ["A", "B"])
    assert tumours.X.toarray().tolist() == [[2, 0], [1, 1]]
    assert tumours.y.tolist() == ["TP53 mutated", "TP53 intact"]
    assert "no other mutation: 1." in tumours.notes[-1]


def test_the_rainfall_lies_where_it_fell_and_each_area_counts_alike(tmp_path):
    rain = np.zeros((168, 360))
    rain[:87, :180] = np.e - 1  # north of the equator, west of Greenwich
    (tmp_path / "rain.json").write_text(json.dumps({"width": 360, "values": [*rain.ravel()]}))
    cells = LOADERS["rainfall"].load(str(tmp_path / "rain.json"))
    _, east, north = cells.X.T
    np.testing.assert_allclose(cells.y, (north > 0) & (east < 0))
    assert (abs(north) > 0.5).mean() == pytest.approx(0.5, abs=0.01)  # half of a sphere's area
