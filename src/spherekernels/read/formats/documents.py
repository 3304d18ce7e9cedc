"""Documents, one a line or in a column of a table, as sparse counts of words."""

import re
import unicodedata
from collections import Counter
from dataclasses import replace
from functools import cache
from itertools import islice

import numpy as np
from scipy import sparse

from spherekernels.base.errors import InputError
from spherekernels.base.limits import check_shape
from spherekernels.read.notes import list_notes, quote_some
from spherekernels.read.options import DEFAULT_LABEL, ReadOptions
from spherekernels.read.tables.names import ONE_LABEL, TEXT_HEADINGS, clean_text, loose_name
from spherekernels.read.tables.table import Table, beside

_WORD = re.compile(r"\w+")
_PROSE = re.compile(r"[^\W\d]{2}[.,;:!?]? +[^\W\d]{2}")
_NUMBER_CELL = re.compile(r'[,;|] ?"?-?\d[\d.]*"? ?([,;|]|$)')
_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)")
_SAMPLE = 50
_START = 160  # characters of a document that are kept to show
_UNPRINTABLE = re.compile(r"[\s\x00-\x1f\x7f\ud800-\udfff]+")
_JOINERS = dict.fromkeys(map(ord, "\xad\u200c\u200d"))  # they only shape a word


def looks_like_documents(lines: list[str]) -> bool:
    """Whether most lines are prose, with at most one tab and none of a table's numbers."""
    sample = [line.strip() for line in islice(filter(str.strip, lines), _SAMPLE)]
    names = [loose_name(name).strip('"') for name in re.split("[,;|]", sample[0] if sample else "")]
    are_names = len(names) > 1 and not any(" " in name for name in names)
    if are_names and {DEFAULT_LABEL, "label", *TEXT_HEADINGS} & set(names):
        return False  # the header of a table that has a column of text
    sample = [line if line.isascii() else re.sub(f"[{_marks()}]", "a", line) for line in sample]
    return sum(map(_is_document, sample)) > len(sample) / 2


def _is_document(line: str) -> bool:
    has_cells = line.count("\t") > 1 or ("\t" not in line and _NUMBER_CELL.search(line))
    return "__label__" in line or bool(not has_cells and _PROSE.search(line.rpartition("\t")[2]))


def read_documents(lines: list[str], header: bool | None = None) -> Table:
    for number, line in enumerate(lines, 1):
        if line.count("__label__") > 1 and len(set(_FASTTEXT_LABEL.findall(line))) > 1:
            found = quote_some(_FASTTEXT_LABEL.findall(line))
            raise InputError(f"Line {number} has several labels: {found}. {ONE_LABEL}")
    rows = [(number, *split_label(line)) for number, line in enumerate(lines, 1) if line.strip()]
    if not rows:
        raise InputError("It is empty.")
    classes = Counter(label for _, label, _ in rows if label)
    # A class alone on a line is an empty document, whose tab an editor trimmed.
    rows = [
        (n, clean_text(t), "") if not c and clean_text(t) in classes else (n, c, t)
        for n, c, t in rows
    ]
    notes = ["Each line is a document, and each column counts one word."]
    start = next((i for i, (_, c, t) in enumerate(rows) if c and (t.strip() or classes[c] > 1)), 0)
    start = start if classes.total() > len(rows) / 2 else 0
    if header is None:
        header = loose_name(rows[start][2]) in TEXT_HEADINGS and classes[rows[start][1]] <= 1
    start += header
    titles = (lines[row[0] - 1] for row in rows[:start])
    notes += list_notes("Skipped", titles, "line", "above the first document")
    table = count_words([text for _, _, text in rows[start:]])
    labels = {DEFAULT_LABEL: [label for _, label, _ in rows[start:]]} if classes else {}
    return replace(table, lines=[row[0] for row in rows[start:]], annotations=labels, notes=notes)


def prose_column(table: Table) -> int | None:
    """Return the column with the most running text, if there is one."""
    sizes = {
        j: sum(map(len, table.words[j].values()))
        for j in table.text_columns()
        if sum(" " in cell for cell in table.words[j].values()) > len(table.words[j]) / 2
        and not table.has_units(j)
    }
    return max(sizes, key=lambda j: sizes[j], default=None)


def documents_column(table: Table, options: ReadOptions) -> int | None:
    """Return the column of running text, if no column of numbers could be a feature instead."""
    if table.kind != "table" or table.tool or (column := prose_column(table)) is None:
        return None
    if column in table.keep:
        return column
    named = table.positions(options.named)
    text, numbers = set(table.text_columns()), table.number_counts()
    has_features = any(
        j not in named
        and name
        and (table.has_units(j) if j in text else numbers[j])
        and not table.is_id_column(j)
        for j, name in enumerate(table.names)
    )
    return None if has_features or column in named else column


def column_documents(
    table: Table, column: int, id_name: str | None, *roles: str | None, may_repeat: bool = False
) -> Table:
    """Read one column as documents. The ids are in none of the columns in `roles`."""
    taken = {column, *table.positions(roles)}
    id_at = table.id_column(id_name, taken, may_repeat)
    table.notes.append(f"Each cell of {table.names[column]!r} is a document of counted words.")
    unused = sorted(set(range(len(table.names))) - taken - {id_at})
    table.note("Left out", unused, "beside the documents")
    return beside(count_words(table.text(column)), table, {column}, id_at)


def words_in(text: str) -> list[str]:
    """Return the runs of letters and digits, with their accents and vowel signs, in lower case."""
    text = clean_text(text).lower()
    if text.isascii():
        return _WORD.findall(text)
    return re.findall(rf"\w[\w{_marks()}]*", unicodedata.normalize("NFC", text.translate(_JOINERS)))


@cache
def _marks() -> str:
    """Return all combining marks, such as accents, which Python's \\w leaves out."""
    letters = map(chr, range(0x300, 0x1F000))
    return "".join(letter for letter in letters if unicodedata.category(letter)[0] == "M")


def count_words(texts: list[str]) -> Table:
    """Return how often each text has each word. The words are in alphabetical order."""
    from sklearn.feature_extraction.text import CountVectorizer  # slow to import

    names, X = [], sparse.csr_array((len(texts), 0))
    if any(map(words_in, texts)):  # it refuses an empty vocabulary
        counter = CountVectorizer(analyzer=words_in, dtype=np.float64)
        X = sparse.csr_array(counter.fit_transform(texts))
        names = sorted(counter.vocabulary_)
    check_shape(len(texts), len(names), X.nnz)
    return Table(names, X, texts=texts, kind="documents", samples_in="rows", absent_is_zero=True)


def start_of(text: str) -> str:
    """Return a document's first characters on one line, with an ellipsis if it goes on."""
    head = text.strip()[: 4 * _START]
    line = _UNPRINTABLE.sub(" ", head)
    return line if len(line) <= _START and head == text.strip() else line[: _START - 1] + "…"


def split_label(line: str) -> tuple[str, str]:
    if "__label__" in line and (marked := _FASTTEXT_LABEL.search(line)):
        return clean_text(marked[1]), _FASTTEXT_LABEL.sub("", line).strip()
    label, tab, text = line.partition("\t")
    label = clean_text(label)
    if len(label) > 1 and label[0] == label[-1] == '"':
        label = label[1:-1].replace('""', '"')
    return (label, text) if tab else ("", line)
