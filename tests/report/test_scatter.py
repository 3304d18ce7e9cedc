from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib import rc_context
from matplotlib.colors import to_hex
from numpy.testing import assert_allclose

from embedded import embedded, many_classes
from spherekernels.cli import published
from spherekernels.report import explorer, lettering
from spherekernels.report.chapters import classification, embedding
from spherekernels.report.contents import findings
from spherekernels.report.explorer import held_out
from spherekernels.report.scatter import anchors, flattened, turned_from_seam
from spherekernels.report.style import save, use_style
from spherekernels.steps.tables import ALL_TABLES, read_study
from spherekernels.study.tables import SPHERE

NAMES = [f"card_payment_{k}" for k in range(77)]
IDS = [f"r{row}" for row in range(40)]


@pytest.fixture(autouse=True)
def style():
    with rc_context():
        use_style()
        yield


def uniform(count):
    vectors = np.random.default_rng(0).normal(size=(count, 3))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def plane_and_sphere(labels, **more):
    layouts = {("tsne", "standard"): uniform(40)[:, :2], ("tsne", SPHERE): uniform(40)}
    return embedded("d", IDS, labels, layouts, **more)


def test_77_classes_have_77_colours_and_names_that_stand_apart_at_their_clusters():
    figure = embedding.whole.draw(many_classes(NAMES))
    figure.draw_without_rendering()
    (ax,) = figure.axes
    assert not figure.legends
    assert len({to_hex(colour) for colour in ax.collections[0].get_facecolors()}) == 77
    assert {text.get_text() for text in ax.texts} == set(NAMES)
    boxes = [text.get_window_extent() for text in ax.texts]
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    for text in ax.texts:
        code = NAMES.index(text.get_text())
        assert_allclose(text.get_position(), [code % 9, code // 9], atol=0.5)


def test_a_class_in_two_clusters_is_named_at_the_larger():
    places = np.repeat([[0.0, 0], [10, 0]], [6, 9], axis=0) + 0.01 * uniform(15)[:, :2]
    assert anchors(places, np.full(15, "a"))["a"] >= 6


def test_a_large_confusion_matrix_names_the_80_most_mistaken_classes():
    names, method = [f"c{k:02}" for k in range(90)], {"dataset": "d", "map": "l2", "kernel": "vmf"}
    cells = {"label": names, "predicted": names[:10] + ["c00"] * 80, "count": 5, **method}
    given = {"confusion": pd.DataFrame(cells), "svm": pd.DataFrame([method | {"accuracy": 0.1}])}
    ax = classification.confusion.draw(read_study([]) | given).axes[0]
    assert [tick.get_text() for tick in ax.get_yticklabels()] == names[10:]


@pytest.mark.skipif(len(lettering.fonts()) == 1, reason="No font for Chinese is installed.")
@pytest.mark.filterwarnings("error:Glyph")
def test_chinese_names_are_drawn_with_an_installed_font(tmp_path):
    figure = embedding.embeddings.draw(plane_and_sphere(["腫瘍", "正常"] * 20))
    assert [text.get_text() for text in figure.legends[0].get_texts()] == ["正常", "腫瘍"]
    for name in ("figure.png", "figure.pdf"):
        save(figure, tmp_path / name)
    assert b"/Type3" in (tmp_path / "figure.pdf").read_bytes()


def test_long_names_that_differ_in_the_middle_stay_apart():
    cells = [f"CD4-positive, alpha-beta {kind} T cell of the blood" for kind in ("memory", "naive")]
    assert list(lettering.drawn_names([*cells, "B cell"]).values()) == [
        "B cell",
        "…eta memory T … of the blood",
        "…eta naive T c… of the blood",
    ]


def test_numbers_far_from_zero_keep_the_digits_in_which_they_differ():
    targets = 101_300 + np.arange(40) / 8
    estimates = {"id": IDS, "observed": targets, "estimate": targets + 0.25}
    tables = plane_and_sphere(
        [""] * 40, samples={"id": IDS, "target": targets}, model_predictions=estimates
    )
    columns = explorer.contents(tables)["columns"]
    assert columns["target"] == targets.tolist()
    assert columns["estimate"] == (targets + 0.25).tolist()


def test_a_numeric_target_colours_the_dots_by_id():
    targets = {"id": IDS[::-1], "target": uniform(40)[::-1, 0]}
    ax, bar = embedding.embeddings.draw(plane_and_sphere([""] * 40, samples=targets)).axes
    (dots,) = ax.collections
    greens = dots.get_facecolors()[dots.get_offsets()[:, 0].argsort(), 1]  # rise along viridis
    assert (np.diff(greens) >= 0).all()
    assert np.ptp(greens) > 0.8
    assert bar.get_ylabel() == "target"


def test_the_projection_keeps_areas():
    first, east = uniform(200), np.cross(uniform(200), [0, 0, 1])
    east /= np.linalg.norm(east, axis=1, keepdims=True)
    sides = [
        flattened(first + 1e-7 * way) - flattened(first) for way in (east, np.cross(first, east))
    ]
    assert_allclose(np.linalg.det(np.stack(sides, axis=1)), 1e-14, rtol=1e-4)


def test_the_seam_is_turned_into_the_gap_between_the_points():
    vectors = uniform(3000)
    vectors = vectors[(abs(vectors[:, 2]) > 0.25) | (vectors[:, 0] < -0.25)]

    def on_the_seam(points):
        return ((points[:, 0] < 0) & (abs(points[:, 1]) < 0.05)).sum()

    turned = turned_from_seam(vectors)
    assert on_the_seam(vectors) > 50
    assert on_the_seam(turned) == 0
    assert_allclose(turned[:50] @ turned.T, vectors[:50] @ vectors.T, atol=1e-12)


def test_the_sphere_has_no_lead_that_the_luck_of_the_start_explains():
    tables = plane_and_sphere(["a", "b"] * 20)
    runs = pd.concat([tables["embedding"].assign(seed=seed) for seed in range(3)])
    runs.loc[runs.form == SPHERE, "spearman_all"] = [0.9, 0.6, 0.8]
    (found,) = (f for f in findings(tables | {"embedding": runs}) if "on a sphere" in f.question)
    assert "10 more of every 100" in found.answer
    assert found.answer.endswith("orders all distances about as well.")


def test_the_sphere_is_compared_with_the_plane_in_words_in_the_table_and_in_a_figure():
    tables = plane_and_sphere(["a", "b"] * 20)
    assert [found.answer for found in findings(tables) if "on a sphere" in found.question] == [
        "On a sphere, t-SNE of d keeps 10 more of every 100 nearest neighbours than in the plane, "
        "and it orders all distances less well."
    ]
    cells = embedding.CHAPTER.tables[0].cells(tables).set_index("setting")
    assert cells.loc["heat, sphere", ["recall", "all"]].tolist() == ["0.60", "0.50"]
    globe = embedding.sphere.draw(tables).axes[1]
    assert globe.get_title() == "t-SNE on the sphere\nrecall 0.60, ρ 0.50"
    drawn, expected = globe.collections[0].get_offsets(), flattened(turned_from_seam(uniform(40)))
    assert_allclose(np.sort(drawn, axis=0), np.sort(expected, axis=0))


def test_without_a_model_the_best_method_s_predictions_are_shown():
    methods = {"map": "l2", "kernel": ["vmf", "heat"]}
    predictions = methods | {"id": "r0", "label": "a", "predicted": ["a", "b"]}
    tables = plane_and_sphere(
        ["a"] * 40, svm=methods | {"score": [0.5, 0.6]}, svm_predictions=predictions
    )
    name, rows = held_out(tables)
    assert (name, rows.predicted["r0"], rows.wrong["r0"]) == ("l2 heat", "b", 1)
    assert [way["name"] for way in explorer.contents(tables)["colourings"]] == ["held-out error"]


def test_many_documents_share_the_page_s_room_for_text(monkeypatch):
    tables = plane_and_sphere(["a"] * 40, samples={"id": IDS, "text": "文" * 100})
    assert explorer.contents(tables)["columns"]["text"] == ["文" * 100] * 40
    monkeypatch.setattr(explorer, "_TEXT_BYTES", 40 * 31)
    assert explorer.contents(tables)["columns"]["text"] == ["文" * 10 + "…"] * 40


def test_publishing_keeps_the_sphere_and_the_targets_but_no_text(tmp_path, monkeypatch):
    samples = {"id": [*IDS, "not drawn"], "target": 1.5, "text": "a private letter"}
    (tmp_path / "tables").mkdir()
    (tmp_path / "provenance.json").write_text("{}")
    for name, rows in plane_and_sphere([""] * 40, samples=samples).items():
        ALL_TABLES[name].write(tmp_path / f"tables/{name}.csv", rows)
    monkeypatch.setattr(published, "PUBLISHED", tmp_path / "published")
    (page := tmp_path / "report.html").write_text("<p>An example")
    published.publish(tmp_path, page)
    assert (tmp_path / "published/example-report.html").read_text() == "<p>An example"
    stored = read_study((tmp_path / "published/tables").iterdir())
    assert stored["samples"][["id", "target", "text"]].to_numpy().tolist() == [
        [id, 1.5, ""] for id in IDS
    ]
    assert embedding.sphere.draw(stored) is not None


def test_an_infinite_interval_is_left_out():
    estimates = {"id": IDS, "observed": 1.0, "estimate": 2.0}
    estimates |= {"low": [-np.inf, *[0.5] * 39], "high": [np.inf, *[3.5] * 39]}
    tables = plane_and_sphere([""] * 40, model_predictions=estimates)
    assert explorer.packed(tables)
    assert explorer.contents(tables)["columns"]["high"][:2] == [None, 3.5]
