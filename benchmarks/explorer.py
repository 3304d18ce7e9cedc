"""The explorer with 100,000 points in headless Chromium: the page's size, its opening, its frames.

Usage: python benchmarks/explorer.py
"""

import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import Page, sync_playwright

from spherekernels.report.page import render_page
from spherekernels.steps.tables import read_study
from spherekernels.study.config import Config
from spherekernels.study.tables import ALL_ROWS, SPHERE, Tables, only_dataset
from timing import markdown_table, print_machine

ROWS, CLASSES = 100_000, 77
PUBLISHED = Path(__file__).parents[1] / "results/published/tables"
CONFIG = Config.checked({"study": "s", "datasets": {"airports": {"loader": "airports"}}})
# Each frame moves the picture by a key, so that the next must draw every point anew.
FRAMES = """async () => {
  const times = [];
  for (let frame = 0; frame <= 60; frame++) {
    const key = frame % 4 < 2 ? "ArrowLeft" : "ArrowRight";
    document.querySelector("canvas").dispatchEvent(new KeyboardEvent("keydown", { key }));
    await new Promise(requestAnimationFrame);
    times.push(performance.now());
  }
  return times.slice(1).map((time, frame) => time - times[frame]);
}"""


def study(form: str, with_text: bool) -> Tables:
    """The published study of the airports, with random clusters for its embedding and rows."""
    rng, published = np.random.default_rng(0), read_study(PUBLISHED.iterdir())
    labels = rng.integers(CLASSES, size=ROWS)
    places = rng.normal(size=(CLASSES, 3))[labels] + 0.12 * rng.normal(size=(ROWS, 3))
    if form == SPHERE:
        places /= np.linalg.norm(places, axis=1, keepdims=True)
    ids = ["".join(letters) for letters in rng.choice(list("ACGT"), (ROWS, 20))]
    rows = pd.DataFrame({"dataset": "airports", "id": ids, "label": [f"class {k}" for k in labels]})
    tables = read_study([]) | only_dataset(published, "airports")
    tables["headline"] = tables["headline"].head(0)  # the model's chapter is not measured
    run = tables["embedding"].iloc[0][["seed", "affinity", "perplexity"]]
    axes = dict(zip("xyz", places.T, strict=True))
    tables["coordinates"] = rows.assign(method="tsne", form=form, **run, **axes)
    guesses = rows.label.where(rng.random(ROWS) < 0.9, "class 0")
    predictions = rows.assign(predicted=guesses, probability=rng.beta(5, 1, ROWS))
    tables["model_predictions"] = predictions.reindex(columns=tables["model_predictions"].columns)
    if with_text:
        words = published["influence"].query("dataset == 'r8_full'").column.to_numpy()
        texts = [" ".join(text) for text in rng.choice(words, (ROWS, 25))]
        tables["samples"] = rows.assign(text=texts).reindex(columns=tables["samples"].columns)
    return tables


def measure(page: Page, path: Path) -> dict[str, str]:
    start = time.perf_counter()
    page.goto(path.as_uri())
    page.wait_for_selector("#explorer[aria-busy=false]")
    found = {
        "page": f"{path.stat().st_size / 1e6:.1f} MB",
        "opens in": f"{time.perf_counter() - start:.1f} s",
    }
    page.locator("canvas").scroll_into_view_if_needed()
    for name, zooms in [("frame", 0), ("zoomed 4 times", 3)]:
        for _ in range(zooms):
            page.click("#zoom-in")
        median, slow = np.percentile(page.evaluate(FRAMES), [50, 95])
        found[f"{name}: median, 95%"] = f"{median:.0f}, {slow:.0f} ms"
    return found


def main() -> None:
    print_machine("playwright")
    cases = {"plane": (ALL_ROWS, False), "globe": (SPHERE, False), "documents": (ALL_ROWS, True)}
    results = []
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name, case in cases.items():
            path = Path(folder, f"{name}.html")
            path.write_text(render_page(CONFIG, study(*case), Path(folder)), encoding="utf-8")
            page = browser.new_page(viewport={"width": 1400, "height": 900})
            results.append({"view": name, **measure(page, path)})
            page.close()
        print(f"Chromium {browser.version}; pages without static figures\n")
    print(markdown_table(results))


if __name__ == "__main__":
    main()
