# No chapter is named in a rule: a job that draws writes the figures that apply, and its output is
# the list of them.

import re
import tempfile

from spherekernels.pipeline.written import listed_files

BUNDLING = any(argument.startswith("--report") for argument in sys.argv)
CAPTIONS = tempfile.TemporaryDirectory() if BUNDLING else None


def file_list(job):
    return f"{OUT}lists/files-{job}.csv"


def redraw_mark(job):
    """If a listed file is lost, one more output that is missing, so that the job runs again."""
    path = Path(file_list(job))
    if all(Path(OUT, row["file"]).exists() for row in listed_files(path)):
        return []
    return [temp(touch(f"{WORK}/redraw-{job}-{path.stat().st_mtime_ns}"))]


def captioned_figures(lists):
    """The pictures for `snakemake --report`, which wants a file per caption."""
    figures = []
    for row in (row for path in lists if BUNDLING for row in listed_files(path)):
        if re.fullmatch(r"work/.*\.png", row["file"]):  # the page's pictures
            caption = Path(CAPTIONS.name, f"{len(figures)}.rst")
            caption.write_text(re.sub(r"([*|])", r"\\\1", row["caption"]), "utf-8")
            marks = {"caption": str(caption), "category": row["chapter"]}
            figures.append(report(OUT + row["file"], **marks))
    return figures
