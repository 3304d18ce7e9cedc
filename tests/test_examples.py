"""The worked examples, on small simulated data whose truth is known."""

import re
import runpy
import sys

import numpy as np
import pandas as pd
import pytest

from studies import ROOT


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    def run(script, *arguments):
        monkeypatch.setattr(sys, "argv", [script, *arguments])
        runpy.run_path(str(ROOT / "examples" / script))
        return capsys.readouterr().out

    monkeypatch.chdir(tmp_path)
    return run


def test_the_microbiome_s_figure_names_the_planted_taxon(run, tmp_path):
    rng, ids = np.random.default_rng(0), [f"s{k}" for k in range(60)]
    rates = np.tile(rng.lognormal(2, 1, 20), (60, 1))
    rates[::2, 7] = 5 * rates[::2, 7] + 50
    taxa = pd.Index([f"k__Bacteria;s__{k}" for k in range(20)], name="#OTU ID")
    pd.DataFrame(rng.poisson(rates).T, taxa, ids).to_csv("taxa.txt", sep="\t")
    pd.DataFrame({"id": ids, "state": ["ill", "well"] * 30}).to_csv("labels.csv", index=False)
    assert "taxon: s__7\n" in run("microbiome.py", "taxa.txt", "labels.csv", "state", "a.pdf")
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")


def test_sentences_of_a_new_class_are_unsure_and_the_others_right(run):
    rng, intents = np.random.default_rng(0), np.arange(360) % 6
    vectors = rng.normal(size=(6, 32))[intents] + 0.5 * rng.normal(size=(360, 32))
    table = pd.DataFrame({"intent": [f"ask {k}" for k in intents], "embedding": vectors.tolist()})
    table.to_parquet("sentences.parquet")
    said = run("sentences.py", "sentences.parquet", "intent")
    assert int(re.search(r"known class +(\d+)", said)[1]) >= 85
    assert int(re.search(r"new class +0 +(\d+)", said)[1]) >= 95


def test_the_globe_s_field_is_recovered_across_the_date_line(run, tmp_path):
    rng = np.random.default_rng(0)
    lat, lon = np.arcsin(rng.uniform(-1, 1, 150)), rng.uniform(-np.pi, np.pi, 150)
    field = np.cos(lat) ** 3 * np.cos(3 * lon) + 0.05 * rng.normal(size=150)
    table = pd.DataFrame({"lat": np.degrees(lat), "lon": np.degrees(lon), "rain": field})
    table.to_csv("stations.csv", index=False)
    said = run("globe.py", "stations.csv", "rain", "map.png")
    assert float(re.search(r"held-out places: (\S+)", said)[1]) > 0.9
    assert (tmp_path / "map.png").exists()
