import pandas as pd
import pytest

from spherekernels.report.chapters import classification
from spherekernels.report.contents import findings, remarks
from spherekernels.steps.tables import read_study


def study(**given):
    """A study's tables with these rows. The columns that they lack are empty."""
    empty = read_study([])
    return empty | {
        name: pd.DataFrame(rows).reindex(columns=empty[name].columns)
        for name, rows in given.items()
    }


def finding_for(*contrasts):
    row = {"dataset": "d", "map": "l2", "rival_map": "l2", "kernel": "heat", "rival_kernel": "vmf"}
    row["metric"] = "accuracy"
    (finding,) = findings(study(svm=[row], contrasts=[row | one for one in contrasts]))
    return " ".join([finding.question, finding.answer, *finding.evidence])


@pytest.mark.parametrize(
    ("verdict", "ends", "words"),
    [
        ("better", (0.01, 0.03), "It beats vMF in 1 of 1 comparison."),
        ("worse", (-0.03, -0.01), "It loses to vMF in 1 of 1 comparison. Against vMF: worse."),
        ("no detectable difference", (-0.01, 0.02), "0.5 points, could be luck"),
    ],
)
def test_the_words_about_the_heat_kernel_follow_the_table(verdict, ends, words):
    numbers = {"low": ends[0], "high": ends[1], "difference": sum(ends) / 2}
    assert words in finding_for({"effect": "kernel", "verdict": verdict, **numbers})


def test_data_sets_are_named_where_there_are_several():
    row = {"effect": "map", "rival_map": "none", "difference": 0.02, "low": 0.01, "high": 0.03}
    verdicts = {"a": "better", "b": "identical predictions"}
    text = finding_for(*(row | {"dataset": name, "verdict": v} for name, v in verdicts.items()))
    assert "It helps on a; these rows show no clear gain on b." in text


def test_a_map_that_hurts_is_said_to_hurt():
    numbers = {"difference": -0.05, "low": -0.08, "high": -0.02}
    text = finding_for({"effect": "map", "verdict": "worse", "rival_map": "none", **numbers})
    assert "it hurts: against the raw numbers, the l2 map lowers accuracy by 5.0 points." in text
    assert "−5.0 points (−8.0 to −2.0) against unmapped" in text


@pytest.mark.parametrize(("cosine", "enough"), [(0.895, True), (0.6, False)])
def test_the_cosine_is_called_enough_only_where_it_keeps_up(cosine, enough):
    rows = {"kernel": ["cosine", "heat"], "accuracy": [cosine, 0.9], "width_edge": [None, "wide"]}
    svm = pd.DataFrame(rows).assign(dataset="d", map="l2", concentration=[None, 2.0])
    (remark,) = remarks(classification.CHAPTER, study(svm=svm))
    assert remark.startswith("The widest kernel")
    assert ("is enough" in remark) == enough


@pytest.mark.parametrize(
    ("gaps", "words"),
    [
        ([0.2], "t-SNE is ahead: it keeps 20 more of every 100 nearest neighbours than SNE"),
        ([0.005], "neither is ahead."),
        ([-0.2, 0.0], "neighbours, SNE is ahead on 1 of 2 data sets."),
        ([0.2, 0.3, -0.2], "t-SNE is ahead on 2 of 3 data sets and SNE on 1."),
    ],
)
def test_the_words_about_the_two_tails_follow_the_table(gaps, words):
    rows = [
        {"dataset": f"d{k}", "measure": measure, "difference": gap, "low": gap, "high": gap}
        for k, gap in enumerate(gaps)
        for measure in ("recall_10", "separation", "spearman_far")
    ]
    (finding,) = findings(study(embedding=rows, embedding_contrasts=rows))
    assert words in finding.answer
