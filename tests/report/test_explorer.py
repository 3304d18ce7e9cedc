"""The explorer in headless Chromium, judged by what a reader sees: pixels and words."""

import numpy as np
import pandas as pd
import pytest

from browsers import launched
from embedded import embedded, many_classes
from spherekernels.report.page import render_page
from spherekernels.study.config import Config
from spherekernels.study.tables import ALL_ROWS, SPHERE

# Five rows of five classes, so that a colour tells where a row is drawn.
IDS = ["west", "</script><b>", "east", "north-east", "late"]
LABELS = ["$x$", "</script>", "<b>bold</b>", "plain", "腫瘍"]
TEXT = '<img src=x onerror="document.title=1"> 你好'
BLUE, ORANGE, GREEN, RED, PINK = (
    (0, 114, 178), (230, 159, 0), (0, 158, 115), (213, 94, 0), (204, 121, 167)
)  # fmt: skip
PLACES = np.array([[-4, -1], [0, 0], [1, 0], [4, 1], [2, -1]])
CORNERS = np.array([[-1, 0, 0], [1, 0, 0], [0.8, 0.6, 0], [0.8, -0.6, 0]])
NAMES = [f"class {k}" for k in range(76)] + ["class_whose_name_is_too_long_for_one_line"]

# The middle of the pixels of a colour, from the canvas's centre. A dot is 90% opaque on white.
FIND = """(colour) => {
  const canvas = document.querySelector("canvas"), { width, height } = canvas;
  const pixels = canvas.getContext("2d").getImageData(0, 0, width, height).data;
  const [r, g, b] = colour.map((part) => 0.9 * part + 25.5);
  let x = 0, y = 0, count = 0;
  for (let i = 0; i < pixels.length; i += 4) {
    if (Math.abs(pixels[i] - r) + Math.abs(pixels[i + 1] - g) + Math.abs(pixels[i + 2] - b) < 7) {
      x += (i / 4) % width + 0.5; y += Math.floor(i / 4 / width) + 0.5; count++;
    }
  }
  return count ? [x / count - width / 2, y / count - height / 2] : null;
}"""


def study():
    layouts = {
        ("tsne", "standard"): PLACES[:4],
        ("sne", "standard"): -PLACES[:4],
        ("tsne", SPHERE): CORNERS,
        ("tsne", ALL_ROWS): PLACES,
    }
    # Over three repeats, row 1 is always wrong and row 2 once. Row 4 is never held out.
    predicted = np.array(LABELS)[[0, 3, 0, 3, 0, 3, 2, 3, 0, 3, 2, 3]]
    chances = [1, 0.3, 0.4, 1, 1, 0.3, 0.6, 1, 1, 0.3, 0.8, 1]
    predictions = {"id": IDS[:4] * 3, "label": LABELS[:4] * 3, "predicted": predicted}
    samples = {"id": IDS, "text": ["", TEXT, "", "", ""]}
    predictions["probability"] = chances
    classes = embedded(
        "classes", IDS, LABELS, layouts, model_predictions=predictions, samples=samples
    )
    targets = [0, 20, 30.5, 100, 50]
    estimates = {"id": IDS, "observed": targets, "estimate": [0, 20, 40.5, 100, 40]}
    numbers = embedded(
        "numbers",
        IDS,
        [""] * 5,
        {("tsne", "standard"): PLACES},
        samples={"id": IDS, "target": targets, "text": ""},
        model_predictions=estimates | {"low": -1.5, "high": 120},
    )
    parts = [classes, numbers, many_classes(NAMES)]
    return {
        name: pd.concat([part[name] for part in parts if len(part[name])] or [classes[name]])
        for name in classes
    }


class Reader:
    """Someone at the page. Places count from the canvas's centre."""

    def __init__(self, page):
        self.page = page

    def settled(self):
        self.page.wait_for_selector("#explorer[aria-busy=false]")
        return self.page

    def choose(self, **menus):
        for menu, label in menus.items():
            self.settled().select_option(f"#{menu}", label=label)

    def where(self, colour):
        place = self.settled().evaluate(FIND, colour)
        return None if place is None else np.array(place)

    def seen(self):
        return [one for one in (BLUE, ORANGE, GREEN, RED, PINK) if self.where(one) is not None]

    def on_screen(self, place):
        box = self.settled().locator("canvas").bounding_box()
        return box["x"] + box["width"] / 2 + place[0], box["y"] + box["height"] / 2 + place[1]

    def point(self, place):
        self.page.mouse.move(*self.on_screen(place))
        return self.tip()

    def drag(self, shift):
        self.point([0, 0])
        self.page.mouse.down()
        self.point(shift)
        self.page.mouse.up()

    def words(self, selector):
        return self.settled().locator(f"{selector}:visible").all_inner_texts()

    def tip(self):
        return "".join(self.words("#tip")).splitlines()


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    path = tmp_path_factory.mktemp("explorer") / "report.html"
    config = Config.checked({"study": "s", "datasets": {"d": {"loader": "digits"}}})
    path.write_text(render_page(config, study(), path.parent), encoding="utf-8")
    with launched("chromium") as browser:
        page = browser.new_page(viewport={"width": 1000, "height": 600}, has_touch=True)
        page.set_default_timeout(20_000)
        page.goto(path.as_uri())
        yield page


@pytest.fixture
def reader(tab):
    """A fresh page, which must raise no error and ask for no other file."""
    errors, requests = [], []
    tab.on("pageerror", lambda error: errors.append(error))
    tab.on("request", lambda request: requests.append(request.url))
    tab.goto(tab.url)
    Reader(tab).settled().locator("canvas").scroll_into_view_if_needed()
    yield Reader(tab)
    assert errors == []
    assert requests == [tab.url]


def near(place):
    return pytest.approx(np.array(place), abs=2.5)


def test_it_opens_on_all_rows_and_draws_each_embedding_to_scale(reader):
    scale = reader.where(RED)[0] / 4
    assert scale > 60
    for colour, (x, y) in zip((BLUE, ORANGE, GREEN, RED, PINK), PLACES, strict=True):
        assert reader.where(colour) == near([scale * x, -scale * y])
    reader.choose(view="SNE, heat, perplexity 30")
    assert reader.where(RED) == near([-4 * scale, scale])
    assert reader.where(PINK) is None
    assert reader.words("#about") == ["4 rows, trustworthiness 0.900, recall 0.500."]


def test_dragging_moves_and_the_wheel_zooms_about_the_pointer(reader):
    start = reader.where(GREEN)
    reader.drag([-50, 30])
    assert reader.where(GREEN) == near(start + np.array([-50, 30]))
    fixed = reader.where(GREEN)
    reader.point(fixed)
    reader.page.mouse.wheel(0, -400 * np.log(2))
    reader.page.wait_for_function(f"({FIND})({list(ORANGE)})[0] < -100")
    assert reader.where(GREEN) == near(fixed)
    assert reader.where(ORANGE) == near(fixed - 2 * start)
    reader.page.click("#reset")
    assert reader.where(GREEN) == near(start)


def test_two_fingers_zoom(reader):
    start, touch = reader.where(GREEN), reader.page.context.new_cdp_session(reader.page)
    for kind, places in [("Start", (-40, 40)), ("Move", (-80, 80)), ("End", ())]:
        fingers = [dict(zip("xy", reader.on_screen([x, 0]), strict=True)) for x in places]
        touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": fingers})
    assert reader.where(GREEN) == near(2 * start)


def test_buttons_and_keys_do_what_the_mouse_does(reader):
    start = reader.where(GREEN)
    reader.page.press("#zoom-in", "Enter")
    assert reader.where(GREEN) == near(1.6 * start)
    reader.page.click("#zoom-out")
    assert reader.where(GREEN) == near(start)
    reader.page.focus("#search")
    for key in ("Tab", "+", "ArrowRight", "ArrowRight"):
        reader.page.keyboard.press(key)
    assert reader.where(GREEN) == near(1.6 * start - [120, 0])
    reader.page.keyboard.press("Enter")
    assert reader.tip()[0] == "east"
    reader.page.keyboard.press("0")
    assert reader.where(GREEN) == near(start)


def test_the_globe_hides_its_far_side_until_it_is_turned(reader):
    reader.choose(view="t-SNE, heat, sphere")
    assert reader.seen() == [ORANGE, GREEN, RED]
    assert reader.words("#behind") == ["1 of 4 on the far side"]
    radius = np.linalg.norm(reader.where(GREEN)) / 0.6
    reader.drag([radius * np.pi / 6, 0])
    assert reader.where(ORANGE) == near([radius / 2, 0])
    reader.drag([radius * np.pi * 5 / 12, 0])
    reader.drag([radius * np.pi * 5 / 12, 0])
    assert reader.seen() == [BLUE]
    assert reader.words("#behind") == ["3 of 4 on the far side"]
    assert reader.point([0, 0])[0] == "west"
    reader.page.fill("#search", "north")
    assert reader.where(RED) == near([0, 0])


def test_pointing_describes_a_row_and_users_text_stays_text(reader):
    assert reader.point(reader.where(ORANGE)) == [
        "</script><b>",
        "class </script>",
        "predicted plain",
        "probability 0.30",
        "wrong in 3 of 3 repeats",
        TEXT,
    ]
    assert reader.page.locator("#explorer img").count() == 0
    assert reader.point(reader.where(GREEN))[2:] == [
        "predicted <b>bold</b>",
        "probability 0.70",
        "wrong in 1 of 3 repeats",
    ]
    assert reader.point(reader.where(PINK)) == ["late", "class 腫瘍"]
    assert reader.point([0, 150]) == []
    reader.page.check("#show-names")
    assert sorted(reader.words("#names span")) == sorted(reader.words("#classes li span")) == LABELS


def test_the_legend_hides_and_isolates_classes(reader):
    place = reader.where(GREEN)
    reader.page.get_by_role("checkbox", name="<b>bold</b>").press("Space")
    assert reader.seen() == [BLUE, ORANGE, RED, PINK]
    assert reader.point(place) == []
    reader.page.get_by_role("button", name="Show only 腫瘍").click()
    assert reader.seen() == [PINK]
    assert reader.words("#about")[0].startswith("1 of 5 rows")
    reader.page.click("#show-all")
    assert len(reader.seen()) == 5


def test_search_finds_the_very_id_first_and_says_where_a_missing_one_is(reader):
    reader.page.get_by_role("button", name="Show only plain").click()
    reader.page.fill("#search", "east")
    assert reader.tip()[0] == "east"
    assert reader.seen() == [GREEN, RED]
    reader.page.press("#search", "Enter")
    assert reader.tip()[0] == "north-east"
    reader.choose(view="SNE, heat, perplexity 30")
    reader.page.fill("#search", "LATE")
    assert reader.words("#found") == ["Not in this sample, but in t-SNE, heat, all rows"]
    reader.page.fill("#search", "south")
    assert (reader.words("#found"), reader.tip()) == (["No such id or text"], [])


def test_errors_and_probabilities_colour_their_rows(reader):
    always, once, never_held_out = map(reader.where, (ORANGE, GREEN, PINK))
    reader.choose(colouring="held-out error")
    assert reader.where((178, 24, 43)) == near(always)
    assert reader.where(ORANGE) == near(once)
    assert reader.where((221, 221, 221)) == near(never_held_out)
    kinds = [" ".join(kind.split()) for kind in reader.words("#key .kind")]
    assert kinds == ["right 2", "wrong in some repeats 1", "wrong 1", "never held out 1"]
    reader.choose(colouring="probability")
    assert reader.where((103, 0, 31)) == near(always)
    assert reader.words("#key .ticks span") == ["0.3", "0.65", "1"]


def test_a_number_has_a_colour_bar_and_no_classes(reader):
    lowest, overestimated, highest = map(reader.where, (BLUE, GREEN, RED))
    reader.choose(dataset="numbers")
    assert reader.where((68, 1, 84)) == near(lowest)
    assert reader.where((253, 231, 37)) == near(highest)
    assert reader.words("#key .ticks span") == ["0", "50", "100"]
    assert reader.words("#classes") == []
    described = ["east", "target 30.5", "predicted 40.5", "90% interval −1.5 to 120"]
    assert reader.point(overestimated) == described
    reader.choose(colouring="held-out error")
    assert reader.where((165, 15, 21)) == near(overestimated)


def test_77_classes_are_named_on_their_clusters_and_their_list_can_be_filtered(reader):
    assert reader.words("#names span") == []
    reader.choose(dataset="many")
    assert reader.words("#classes li span") == NAMES
    assert len(reader.words("#names span")) > 60
    reader.page.fill("#filter", "ss 4")
    assert reader.words("#classes li span") == ["class 4", *NAMES[40:50]]
    reader.page.get_by_role("button", name="Show only class 41").click()
    assert reader.words("#names span") == ["class 41"]
    box = reader.page.locator("#names span").bounding_box()
    reader.page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"])
    assert reader.tip()[1] == "class class 41"


def test_the_list_shows_a_long_name_whole(reader):
    reader.choose(dataset="many")
    name = reader.settled().locator("#classes li span", has_text=NAMES[-1])
    assert name.evaluate("(span) => span.scrollWidth <= span.clientWidth")
