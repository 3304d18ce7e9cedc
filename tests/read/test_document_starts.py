from spherekernels import read_dataset
from spherekernels.steps import dataset
from spherekernels.steps.tables import read_study
from spherekernels.study.config import Config

LONG = "many words " * 30


def test_each_document_keeps_its_start_through_stacking_and_dropping(tmp_path):
    (tmp_path / "a.txt").write_text(f"x\tThe first one.\ny\t...\ny\t{LONG}\n")
    (tmp_path / "b.csv").write_text('class,text\nx,"Two\n  lines here"\ny,The last one\n')
    data = read_dataset([tmp_path / "a.txt", tmp_path / "b.csv"], drop_zero_rows=True)
    starts = ["The first one.", LONG[:159] + "…", "Two lines here", "The last one"]
    assert data.texts.tolist() == starts


def test_a_study_lists_the_target_and_the_text_of_the_rows_that_it_uses(tmp_path):
    lines = [f"d{k},{k / 2},=review number {k}" for k in range(30)]
    (tmp_path / "reviews.csv").write_text("\n".join(["id,stars,text", *lines]))
    entry = {"path": str(tmp_path / "reviews.csv"), "target": "stars", "max_rows": 20}
    source = Config(study="s", datasets={"d": entry}).datasets["d"].source
    paths = [tmp_path / name for name in ("data.npz", "datasets.csv", "notes.csv")]
    dataset.run(*paths, "d", source, None, 0, samples=tmp_path / "samples.csv")
    rows = read_study([tmp_path / "samples.csv"])["samples"]
    numbers = rows.id.str[1:].astype(int)
    assert len(rows) == 20
    assert rows.target.tolist() == [k / 2 for k in numbers]
    assert rows.text.tolist() == [f"=review number {k}" for k in numbers]
    assert ",=review" not in (tmp_path / "samples.csv").read_text()
