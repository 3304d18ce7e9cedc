"""Write the data of one page of the guide into the working folder.

Usage: python make_data.py digits|messages|cells|places

The digits and the places are real, and ship in packages. The messages and the cells are simulated.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

rng = np.random.default_rng(0)

TOPICS = {
    "results": "blood test, biopsy report, scan result, lab values, urine sample, chest X-ray, "
    "cholesterol level, allergy panel, swab culture, thyroid result",
    "bills": "invoice, last bill, refund, insurance payment, late fee, receipt, double charge, "
    "monthly statement, card payment, cost estimate",
    "visits": "next appointment, Monday visit, morning slot, yearly check-up, video consultation, "
    "cancelled booking, home visit, referral date, waiting list, evening appointment",
    "medicines": "prescription, tablet dose, refill, new inhaler, insulin pen, eye drops, "
    "antibiotic course, side effects, pain relief, repeat prescription",
}
OPENINGS = ["", "Hello,", "Good day,", "Sorry,", "Dear team,", "Hi again,", "Urgent:"]
REQUESTS = ["I ask about", "can you help with", "please call about", "who handles", "any news on"]
OWNERS = ["my", "our", "the", "his", "her"]
ENDINGS = ["", "today", "this week", "before Friday", "thanks", "soon", "if possible", "regards"]


def digits():
    """Handwritten digits as counts of ink, from UCI by way of scikit-learn."""
    from sklearn.datasets import load_digits

    table = load_digits(as_frame=True).frame.rename_axis("id").rename(columns={"target": "digit"})
    ink = table.drop(columns="digit")
    table[:200].to_csv("counts.csv")
    ink[:600].to_csv("unlabelled.csv")
    ink[600:620].to_csv("new.csv")


def messages():
    """Messages to a clinic. One in five also mentions a subject of any topic."""
    subjects = {topic: listed.split(", ") for topic, listed in TOPICS.items()}
    topics, texts = rng.choice(list(TOPICS), 300), []
    for topic in topics:
        parts = [
            rng.choice(part) for part in (OPENINGS, REQUESTS, OWNERS, subjects[topic], ENDINGS)
        ]
        if rng.random() < 0.2:
            parts.insert(3, f"{rng.choice(subjects[rng.choice(topics)])} and")
        texts.append(" ".join(parts).strip())
    pd.DataFrame({"text": texts, "topic": topics}).to_csv("messages.csv", index=False)
    inbox = [
        "Hello, any news on my biopsy report",
        "can you help with my repeat prescription",
        "please call about the invoice and my next appointment",
        "can you help with parking my bicycle",
    ]
    pd.DataFrame({"text": inbox}).to_csv("inbox.csv", index=False)


def write_cells(name, kinds, donors, rates):
    """Draw 50 cells a donor, and write a 10x folder and a file of labels."""
    from scipy.io import mmwrite
    from scipy.sparse import coo_array

    cells = pd.DataFrame({"donor": np.repeat(donors, 50)})
    cells["cell_type"] = rng.choice(kinds, len(cells))
    cells.index = pd.Index([f"{donor}-cell{k}" for k, donor in enumerate(cells.donor)], name="id")
    shifts = {donor: rng.lognormal(0, 0.2, 300) for donor in donors}
    means = np.array([rates[kind] * shifts[donor] for donor, kind in cells.to_numpy()])
    counts = rng.poisson(means * rng.lognormal(0, 0.3, (len(cells), 1)))

    Path(name).mkdir(exist_ok=True)
    mmwrite(f"{name}/matrix.mtx", coo_array(counts.T))
    Path(name, "barcodes.tsv").write_text("\n".join(cells.index) + "\n")
    Path(name, "genes.tsv").write_text("".join(f"ID{k}\tgene{k}\n" for k in range(300)))
    cells.to_csv(f"{name}.csv")


def cells():
    """Counts of 300 genes, of which each type raises 20. Only the new donor has platelets."""
    kinds, usual = ["T cell", "B cell", "NK cell", "monocyte", "platelet"], rng.gamma(1, 1, 300)
    rates = {
        kind: usual * np.where(np.arange(300) // 20 == k, 4, 1) for k, kind in enumerate(kinds)
    }
    write_cells("atlas", kinds[:-1], [f"donor{k}" for k in range(1, 7)], rates)
    write_cells("sample", kinds, ["donor7"], rates)


def places():
    """The heights of airports in the United States, from the package airportsdata."""
    import airportsdata

    airports = pd.DataFrame(airportsdata.load().values()).set_index("icao").rename_axis("id")
    airports["metres"] = (0.3048 * airports.elevation).round()
    airports = airports.query("country == 'US' and 24 < lat < 50 and -125 < lon < -66")
    chosen = airports.sample(420, random_state=0)
    chosen[:400].to_csv("stations.csv", columns=["lat", "lon", "metres"])
    chosen[400:].to_csv("sites.csv", columns=["lat", "lon"])


WRITERS = {writer.__name__: writer for writer in (digits, messages, cells, places)}
if len(sys.argv) != 2 or sys.argv[1] not in WRITERS:
    sys.exit(__doc__)
WRITERS[sys.argv[1]]()
