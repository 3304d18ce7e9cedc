"""The whole page in each browser: reading, taking away, printing, a phone, and Back."""

import csv
import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader

from browsers import launched
from embedded import embedded
from spherekernels.report.chapters import classification, contrasts, model, model_figures
from spherekernels.report.page import render_page
from spherekernels.steps.figures import PICTURES, Drawing, replace_figures
from spherekernels.steps.tables import read_study
from spherekernels.study.config import Config
from spherekernels.study.tables import stack
from studies import ROOT, run_steps

CONFIG = Config.checked({"study": "s", "datasets": {"d": {"loader": "digits"}}})
CLASSES = np.array([*(f"a rather long class name {k:02}" for k in range(11)), "n" * 200])
CODES = np.arange(120) % 12
IDS = [f"r{row}" for row in range(120)]
TAXA = [
    f"NR_{j}.1_Lactobacillus_species{j}_16S_ribosomal_RNA_gene__partial_sequence" for j in range(24)
]
SECRET = "=my card was swallowed"


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    """Twelve classes with facts and texts, and as a second data set, stations with a number."""
    rng = np.random.default_rng(0)
    X = rng.poisson(np.exp(2 + rng.normal(0, 0.7, (120, 24)) + 2 * np.eye(24)[CODES])) * 1.0
    own = run_steps(tmp_path_factory.mktemp("d"), X, CLASSES[CODES], None, None, TAXA, folds=3)
    places = np.column_stack([CODES % 4, CODES // 4]) + rng.normal(0, 0.05, (120, 2))
    more = {"samples": {"id": IDS, "text": [SECRET] + [""] * 119}}
    drawn = embedded("d", IDS, CLASSES[CODES], {("tsne", "standard"): places}, **more)
    own |= {name: drawn[name] for name in ("coordinates", "samples")}
    own["facts"] = pd.DataFrame({"dataset": "d", "id": IDS, "fact_ward": ["east", "west"] * 60})
    own["notes"] = pd.DataFrame({"dataset": ["d"], "note": "Dropped 1 sample: 'r777'."})
    stations = {
        "id": ["Oslo", "Rome", "Lima"],
        "latitude": [60, 42, -12],
        "longitude": [11, 12, -77],
    }
    earth = {
        "datasets": own["datasets"].assign(dataset="heights", predicts="metres", classes=0),
        "samples": pd.DataFrame(stations).assign(
            dataset="heights", target=[23, 21, 154.0], label=""
        ),
    }
    return own | {name: stack([own[name], rows]) for name, rows in earth.items()}


@pytest.fixture(scope="module")
def folder(tables, tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    replace_figures([model.CHAPTER], Drawing(tables, folder / "drafts"), folder)
    for name, with_rows in (("report.html", True), ("report-to-send.html", False)):
        (folder / name).write_text(
            render_page(CONFIG, tables, folder / PICTURES, with_rows), "utf-8"
        )
    return folder


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def tab(request):
    with launched(request.param) as browser:
        page = browser.new_page()
        page.set_default_timeout(20_000)
        page.is_chromium = request.param == "chromium"
        yield page


@pytest.fixture
def page(tab, folder):
    errors = []
    tab.on("pageerror", lambda error: errors.append(error))
    tab.set_viewport_size({"width": 1200, "height": 800})
    tab.goto("about:blank")
    tab.goto((folder / "report.html").as_uri())
    yield settled(tab)
    assert errors == []


def settled(page):
    page.wait_for_selector("#explorer[aria-busy=false]")
    return page


def words(page, selector):
    return [" ".join(text.split()) for text in settled(page).locator(selector).all_inner_texts()]


def taken(page, button):
    """The bytes that a click hands over."""
    page.evaluate(
        "() => { window.download = (name, blob) => (window.blob = blob); window.blob = null }"
    )
    button.click()
    page.wait_for_function("window.blob")
    return bytes(page.evaluate("async () => [...new Uint8Array(await blob.arrayBuffer())]"))


def rows_of(content):
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"))))


def test_the_answer_comes_first_and_the_contents_stay_in_view(page):
    order = page.eval_on_selector_all("main > section", "(all) => all.map((one) => one.id)")
    assert order[:3] == ["answer", "explore", "model"]
    assert order.index("markers") < order.index("classification")
    page.locator("#classification").scroll_into_view_if_needed()
    assert 0 <= page.locator("nav").bounding_box()["y"] < 50
    ground = "getComputedStyle(document.body).backgroundColor"
    page.click("#theme")
    assert max(map(int, re.findall(r"\d+", page.evaluate(ground)))) < 50


def test_figures_tables_and_methods_can_be_taken_away(page, tables):
    assert page.locator("figure a[download$='.pdf']").count() == page.locator("figure").count() > 2
    assert page.locator("img").first.get_attribute("alt").startswith("Scores on held-out rows")
    _, first, *_ = rows_of(taken(page, page.locator("[data-csv=headline]")))
    assert first[2].startswith(f"{100 * tables['headline'].score[0]:.1f}%")
    page.evaluate(
        "addEventListener('copy', (e) => (window.copied = e.clipboardData.getData('text/plain')))"
    )
    page.locator("[data-copy]").click()
    assert re.search("(?s)^We classified 120 samples.*Platt J", page.evaluate("window.copied"))


def test_the_methods_list_the_works_that_they_cite_and_no_others(page):
    text = " ".join(words(page, "#model blockquote p"))
    authors = [line.split()[0] for line in words(page, "#model blockquote li")]
    assert set(authors) == set(re.findall(r"\((\w+) [^()]*\d{4}\)", text)) != set()


def test_the_explorer_knows_facts_and_texts_and_saves_its_view(page):
    page.select_option("#colouring", label="ward")
    assert words(page, "#key .kind") == ["east 60", "west 60"]
    page.fill("#search", "SWALLOWED")
    assert re.fullmatch(f"r0 class .* ward east {SECRET}", words(page, "#tip")[0])
    assert taken(page, page.locator("#save-view")).startswith(b"\x89PNG")


def test_the_wrong_rows_can_be_sorted_and_downloaded(page, tables):
    wrong = tables["model_predictions"].query("label != predicted").sort_values("probability")
    page.click("#mistakes summary")
    page.locator("#mistakes th button", has_text="probability").click()
    _, *rows = rows_of(taken(page, page.locator("#mistakes .take")))
    assert {row[0] for row in rows} == set(wrong.id) != set()
    assert [float(row[3]) for row in rows] == pytest.approx(list(wrong.probability), abs=0.006)


def test_the_wrong_rows_start_with_the_worst_and_say_that_one_repeat_counts(page, tables, tmp_path):
    once = tables["model_predictions"]
    right = once.assign(predicted=once.label)
    last = right.assign(predicted=right.label.mask(right.id == IDS[-1], CLASSES[0]))
    more = tables | {"model_predictions": stack([once, last, last])}
    (tmp_path / "report.html").write_text(render_page(CONFIG, more, tmp_path), "utf-8")
    page.goto((tmp_path / "report.html").as_uri())
    settled(page).click("#mistakes summary")
    assert "wrongly in at least one repeat" in words(page, "#mistakes summary")[0]
    assert words(page, "#mistakes td button")[0] == IDS[-1]


def test_a_hidden_class_stays_hidden_and_the_key_counts_what_is_shown(page):
    page.get_by_role("checkbox", name=CLASSES[0]).press("Space")
    page.locator("#search").press_sequentially("r13")
    assert words(page, "#about")[0].startswith("110 of 120")
    page.fill("#search", "")
    page.select_option("#colouring", label="held-out error")
    page.get_by_role("button", name=f"Show only {CLASSES[3]}").click()
    assert sum(map(int, words(page, "#key small"))) == 10


def test_the_key_plus_keeps_a_found_row_in_view(page):
    page.fill("#search", "r11")
    before = settled(page).locator("#ring").evaluate("(ring) => ring.style.transform")
    for _ in range(3):
        page.press("#stage canvas", "+")
    after = settled(page).locator("#ring:visible").evaluate("(ring) => ring.style.transform")
    assert [*map(float, re.findall(r"[\d.]+", after))] == pytest.approx(
        [*map(float, re.findall(r"[\d.]+", before))], abs=1
    )


def test_places_are_on_the_earth_and_back_returns_to_them(page):
    page.select_option("#dataset", label="heights")
    settled(page).evaluate("location.href = 'report-to-send.html'")
    page.wait_for_selector("text=For sending")
    page.evaluate("history.back()")
    assert words(page, "#about") == ["3 rows."]
    spots = {}
    page.fill("#search", "Rome")
    assert words(page, "#tip") == ["Rome metres 21"]
    for name, shift in {"Rome": 0, "Oslo": -1}.items():  # Oslo lies 18° to the north
        box = page.locator("#stage canvas").bounding_box()
        up = shift * 0.47 * min(box["width"], box["height"]) * np.sin(np.radians(18))
        page.locator("#stage canvas").hover(
            position={"x": box["width"] / 2, "y": box["height"] / 2 + up}
        )
        spots[name] = words(page, "#tip b")
    assert spots == {"Rome": ["Rome"], "Oslo": ["Oslo"]}


@pytest.mark.parametrize("width", [1200, 390])
def test_long_names_wrap_and_no_number_is_out_of_view(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    page.evaluate(
        "document.querySelectorAll('#model details').forEach((part) => (part.open = true))"
    )
    ends = page.eval_on_selector_all(
        "#model td", "(all) => all.map((td) => td.getBoundingClientRect().right)"
    )
    assert max(ends) <= width >= page.evaluate("document.documentElement.scrollWidth")
    # Text of 7 points is 19.4 pixels of a picture.
    assert page.eval_on_selector_all(
        "img", "(all) => all.every((i) => 19.4 * i.width / i.naturalWidth > 9)"
    )


@pytest.mark.parametrize("medium", ["screen", "print"])
def test_a_long_name_beside_them_breaks_no_short_word(page, medium):
    page.set_viewport_size({"width": 673, "height": 800})  # the text's width on A4
    page.evaluate("document.querySelectorAll('details').forEach((part) => (part.open = true))")
    page.emulate_media(media=medium)
    broken = page.eval_on_selector_all(
        "td[data-of]",
        """(all) => all.filter((td) => {
          const range = new Range();
          range.selectNodeContents(td);
          return /^\\w{2,12}$/.test(td.textContent) && range.getClientRects().length > 1;
        }).map((td) => td.textContent)""",
    )
    page.emulate_media(media="null")
    assert broken == []


def test_a_printed_globe_says_what_it_shows_and_what_it_hides(page):
    if not page.is_chromium:
        pytest.skip("Playwright prints only from Chromium.")
    page.select_option("#dataset", label="heights")
    settled(page).fill("#search", "Lima")
    sheets = PdfReader(io.BytesIO(settled(page).pdf(format="A4", page_ranges="1-3"))).pages
    text = "".join("".join(sheet.extract_text() for sheet in sheets).split())
    assert "heights:theEarth,with2of3onthefarside" in text


def test_the_wheel_and_a_swipe_over_the_plot_scroll_the_page(page):
    page.locator("#stage canvas").hover()
    before = page.evaluate("scrollY")
    page.mouse.wheel(0, -200)
    page.wait_for_function(f"scrollY < {before}")
    assert (
        page.locator("#stage canvas").evaluate("(c) => getComputedStyle(c).touchAction") == "pan-y"
    )


def test_paper_gets_every_section_and_the_explorer_s_picture_whole(page):
    if not page.is_chromium:
        pytest.skip("Playwright prints only from Chromium.")
    page.evaluate("document.querySelectorAll('details').forEach((part) => (part.open = false))")
    stage = page.locator("#stage").bounding_box()
    sheets = PdfReader(io.BytesIO(page.pdf(format="A4"))).pages
    text = "".join("".join(sheet.extract_text() for sheet in sheets).split())
    assert ("120sampleswith24features" in text, "n" * 200 in text, "%offolds" in text) == (
        True,
    ) * 3
    size = pytest.approx((stage["width"], stage["height"]), abs=1)
    (sheet,) = [
        sheet for sheet in sheets[:3] if any(one.image.size == size for one in sheet.images)
    ]
    assert (
        sheet.extract_text().count("a rather long class name") >= 2 * 11 - 4
    )  # names, and the key
    assert re.search(
        rb"0 \.447\d* \.698\d* rg", sheet.get_contents().get_data()
    )  # its first colour
    assert page.locator("details[open]").count() == 0


def test_the_page_for_sending_has_nothing_of_a_single_row(folder):
    own, sent = (
        (folder / name).read_text("utf-8") for name in ("report.html", "report-to-send.html")
    )
    assert ("r777" in own, "application/gzip" in own) == (True, True)
    assert not re.search(
        r"\br\d+\b|Oslo|swallowed|application/gzip", re.sub('"data:[^"]*"', "", sent)
    )
    assert "We classified 120 samples" in sent


def test_figures_keep_species_and_titles_whole_and_show_our_model_first(tables):
    own = {name: rows[rows.dataset == "d"] for name, rows in tables.items() if "dataset" in rows}
    names = [
        text.get_text() for text in model_figures.influence.draw(own).axes[0].get_yticklabels()
    ]
    assert all(re.match(r"NR_(\d+).1_Lactobacillus_species\1 →", name) for name in names)
    assert classification.confusion.draw(own).axes[0].get_title() == "d: the sphere model"
    for count, lines in ((6, 6), (2, 1)):
        kept = {
            k: own[k][own[k].label.isin(["", *CLASSES[:count]])]
            for k in ("model_classes", "model_curves")
        }
        figure = model_figures.curves.draw(own | kept)
        figure.draw_without_rendering()
        assert len(figure.axes[0].lines) == lines + 1  # and the diagonal
        assert all(ax.xaxis.label.get_window_extent().y0 >= 0 for ax in figure.axes)


def test_each_data_set_has_its_verdict_and_panels_have_no_empty_lines():
    published = read_study(Path(ROOT, "results/published/tables").iterdir())
    verdicts = model.CHAPTER.tables[1].cells(published).set_index("data set")
    assert "Random forest gets" in verdicts["against the rivals"]["cirrhosis"]
    assert "ATRX" in verdicts.features["tp53_lgg"]
    for ax in contrasts.effects.draw(published).axes:
        assert len(ax.get_yticks()) == sum(line.get_marker() != "None" for line in ax.lines)


def test_words_name_the_target_and_say_why_intervals_apart_prove_nothing(tmp_path):
    X = np.random.default_rng(0).poisson(20, (60, 8)) * 1.0
    tables = run_steps(tmp_path, X, -np.log(X[:, 0]), folds=3)
    rival = {"method": "forest", "score": 0.1, "score_low": 0.0, "score_high": 0.2, "lead": 0.4}
    tables["headline"] = stack([tables["headline"], tables["headline"].assign(**rival)])
    tables["datasets"]["predicts"] = "pH"
    (finding,) = model.CHAPTER.findings[0](tables)
    assert "misses pH by" in finding.answer
    assert "c0 (toward lower pH)" in " ".join(finding.evidence)
    assert "intervals lie apart, though 3 splits are too few" in " ".join(finding.evidence)
