# No chapter is named in a rule: a job that draws writes the figures that apply, and its output is
# the list of them.

import csv
import re
import tempfile

BUNDLING = any(argument.startswith("--report") for argument in sys.argv)
CAPTIONS = tempfile.TemporaryDirectory() if BUNDLING else None


def listed_files(path):
    if not Path(path).exists():
        return []
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def file_list(job):
    """The path of a job's list. A list that names a lost file goes, so that the job runs again."""
    path = f"{OUT}lists/files-{job}.csv"
    if not all(Path(OUT, row["file"]).exists() for row in listed_files(path)):
        Path(path).unlink(missing_ok=True)
    return path


def captioned_figures(lists):
    """The pictures for `snakemake --report`, which wants a file per caption."""
    figures = []
    for row in (row for path in lists if BUNDLING for row in listed_files(path)):
        if row["file"].startswith("work/"):  # the page's pictures, which are always PNG
            caption = Path(CAPTIONS.name, f"{len(figures)}.rst")
            caption.write_text(re.sub(r"([*|])", r"\\\1", row["caption"]), "utf-8")
            marks = {"caption": str(caption), "category": row["chapter"]}
            figures.append(report(OUT + row["file"], **marks))
    return figures
