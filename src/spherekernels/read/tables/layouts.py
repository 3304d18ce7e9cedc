"""The tables that count tools write, as data, and which of their columns are samples."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from spherekernels.base.arrays import dense
from spherekernels.base.errors import InputError, check_choice
from spherekernels.read.notes import quote_some
from spherekernels.read.options import KEEP_CURE, ReadOptions, spell
from spherekernels.read.tables.names import is_id_name, repeated
from spherekernels.read.tables.table import Table

_NEVER = "(?!)"
_TOP = 12  # lines among which a refused file is known
_ENDS = 8  # columns at each end of a header, among which a tool's own are looked for


@dataclass(frozen=True)
class Layout:
    """One tool's table. It is known by its `header`, or by a `marker` among its features.

    Columns match in any order, in lower case and without punctuation: "NCBI_tax_id" is "ncbitaxid".
    """

    tool: str
    header: tuple[str, ...] = ()  # columns that it has; the first names the rows
    marker: str = _NEVER  # how the name of a feature starts
    features: str = _NEVER  # features that are bookkeeping
    columns: str = _NEVER  # columns that are bookkeeping
    counts: tuple[str, ...] = ()  # in a file of one sample, the columns to choose from
    unnamed: str = _NEVER  # what the tool calls a sample that has no name
    suffix: str = _NEVER  # what the tool adds to a sample's name
    uniform: str | None = None  # a column with several values where reads are counted again
    samples_in: str = "columns"
    omits_zeros: bool = False


_STRANDS = ("unstranded", "stranded_first", "stranded_second")
_PLACE = "chr|start|end|strand|length"
LAYOUTS = (
    Layout(
        "HTSeq",
        marker=r"(X?__)?(no_feature|too_low_aQual|alignment_not_unique)$|X?__ambiguous$",
        features=r"(X?__)?(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)",
    ),
    Layout(
        "STAR",
        marker=r"N_(unmapped|multimapping|noFeature|ambiguous)$",
        features=r"N_(unmapped|multimapping|noFeature|ambiguous)",
        counts=(*_STRANDS, "tpm_unstranded", "fpkm_unstranded", "fpkm_uq_unstranded"),
        suffix=r"[._]?ReadsPerGene.*",
    ),
    Layout(
        "the quantifier",  # Salmon, kallisto or RSEM
        header=("name|(target|gene|transcript)id", "eff(ective)?length", "tpm"),
        columns="(eff(ective)?)?length|isopct",
        counts=("NumReads", "est_counts", "expected_count", "TPM", "FPKM"),
        suffix=r"[._]?(quant(\.genes)?\.sf|abundance\.tsv|(genes|isoforms)\.results).*",
    ),
    Layout("GEO", header=("idref",)),
    Layout("featureCounts", header=("geneid", "length"), columns=_PLACE),
    Layout("featureCounts", header=("(gene)?(id)?", "start", "end", "strand"), columns=_PLACE),
    Layout(
        "mothur",
        header=("group", "label", "num(otus|asvs|phylos)"),
        columns="label|num(otus|asvs|phylos)",
        uniform="label",
        samples_in="rows",
    ),
    Layout(
        "mothur",
        header=("representativesequence|taxon|taxonomy", "total"),
        features="Root",
        columns="total",
    ),
    Layout(
        "MetaPhlAn",
        header=("#?cladename",),
        marker=r"[kd]__[^;|\n]*\|[a-z]__",
        features=r"UNCLASSIFIED|UNKNOWN|unclassified|#SampleID",
        columns="ncbitaxid|cladetaxid|additionalspecies",
        counts=("relative_abundance", "estimated_number_of_reads_from_the_clade", "coverage"),
        unnamed=r"Metaphlan\d?_Analysis",
        omits_zeros=True,
    ),
    Layout(
        "HUMAnN",
        header=("#(genefamily|pathway|reaction)(humann.*)?",),
        marker=r"(READS_)?(UNMAPPED|UNINTEGRATED|UNGROUPED)(\||$)",
        features=r"((READS_)?(UNMAPPED|UNINTEGRATED|UNGROUPED)|UniRef\d+_unknown)([|.].*)?",
        suffix=r"_(Abundance|Coverage)([-.]\w+)*",
        omits_zeros=True,
    ),
    Layout(
        "Bracken",
        header=("name", "taxonomyid", "taxonomylvl|.+frac"),
        columns="taxonomyid|taxonomylvl|.+frac",
        counts=("new_est_reads", "fraction_total_reads", "kraken_assigned_reads", "added_reads"),
        suffix=r"_num",
        uniform="taxonomylvl",
        omits_zeros=True,
    ),
)
# Files that are no table of samples, by one of their first lines.
_REFUSED = {
    r"#Compressed Format": "It is mothur's compressed count table. Save it with compress=f.",
    r"taxlevel[\t,]rankID[\t,]": "This summary by mothur counts each read at every rank. "
    "Save it with output=simple.",
    r" *\d+\.\d+\t(\d+\t){2,}[UR-]\t[01]\t|#Number of Samples: |#perc\ttot_all": "This Kraken "
    "report counts each read at every rank. Use Bracken's table of one rank.",
    r"@@TAXID": "This CAMI profile counts each read at every rank. Use the tool's own table.",
}
_HEADING = re.compile(r"(?i)(.*[ _])?(gene|feature|name|symbol)s?([ _]?id)?|")
# An ending such as _profile.txt or .sorted.bam. One with a number may tell samples apart.
_FILE_WORD = re.compile(r"(?i)[._-]([a-z]+|(metaphlan|humann|kraken|k?report|hisat|bz)\d|k2\w*)$")


def is_tool_header(cells: Sequence[str]) -> bool:
    return len(cells) > 1 and _by_header(cells) is not None


def layout_of_features(names: Sequence[str]) -> Layout | None:
    text = "\n" + "\n".join(names)
    return next((x for x in LAYOUTS if re.search(rf"(?m)\n(?:{x.marker})", text)), None)


def text_options(lines: list[str], options: ReadOptions) -> ReadOptions:
    """Return the options for a text that may be from HTSeq or STAR, which write no header."""
    for start, cause in _REFUSED.items():
        if any(re.match(start, line) for line in lines[:_TOP]):
            raise InputError(cause)
    ends = [*islice(filter(None, lines), 1), *islice(filter(None, reversed(lines)), 5)]
    rows = [re.split(r"[\t,;]", line.strip("\t ").replace('"', "")) for line in ends]
    if options.header is not None or not layout_of_features([row[0] for row in rows]):
        return options
    name, *counts = rows[0]
    is_heading = _HEADING.fullmatch(name) or is_id_name(name) or name.isdecimal() or name[0] == "#"
    is_data = counts and not is_heading and re.fullmatch(r"[\d.]+", counts[-1])
    return options.model_copy(update={"header": False}) if is_data else options


def apply_layout(table: Table, path: Path, options: ReadOptions, known: Collection[str]) -> None:
    """Mark a count tool's bookkeeping columns, and name its samples, if a tool wrote the table.

    `known` has the names to prefer: the ids of a label file, or the columns of a model.
    """
    if (found := _by_header(table.names) or _by_marker(table)) is None:
        return
    layout, at = found
    if layout.samples_in == "columns" and _has_samples_in_rows(table, at, options, known):
        return
    table.tool, table.level = layout.tool, _one_level(table, layout)
    table.samples_in, table.absent_is_zero = layout.samples_in, layout.omits_zeros
    if not table.has_names and len(table.names) == 4 and _by_strand(table, layout, 0, [1, 2, 3]):
        table.names = ["gene_id", *_STRANDS]
    index = table.left_out if table.names[0] else {0}  # the numbers of the rows, from R or pandas
    table.left_out = _bookkeeping(table, layout, at, options.layer, known) | index | {at}
    if layout.samples_in == "rows":
        table.ids = table.text(at)
        return
    others = {*table.left_out, *table.keep, *table.text_columns(), *table.positions(options.ignore)}
    samples = [j for j in range(len(table.names)) if j not in others]
    unmapped = [i for i, name in table.words.get(at, {}).items() if name == "N_unmapped"]
    if unmapped and len(_by_strand(table, layout, unmapped[0], samples)) > 1:
        raise InputError(
            "Its columns agree in threes on 'N_unmapped', so each sample has STAR's three counts "
            "by strand. Keep one column a sample, or name each sample's own file."
        )
    of_file = _file_sample(path, layout, known)
    for number, j in enumerate(samples, 1):
        name, spellings = table.names[j], list(_spellings(table.names[j], layout))
        is_unnamed = not table.has_names or re.fullmatch(layout.unnamed, name)
        if name in table.layers or (is_unnamed and len(samples) == 1):
            table.names[j] = of_file
        elif not table.has_names:
            table.names[j] = str(number)
        else:
            spellings += [of_file] if len(samples) == 1 else []
            table.names[j] = next(filter(known.__contains__, spellings), spellings[1])
    table.has_names, table.names_at = True, at


def _bookkeeping(
    table: Table, layout: Layout, at: int, layer: str | None, known: Collection[str]
) -> set[int]:
    """Return the tool's own columns, and its counts but for the chosen one, and note them."""
    spelt = {_bare(name): name for name in layout.counts}
    table.names = names = [spelt.get(_bare(name), name) for name in table.names]
    spare = {j for j, name in enumerate(names) if re.fullmatch(layout.columns, _bare(name))}
    table.layers = choices = [name for name in layout.counts if name in names]
    if choices:
        _require_one_sample(table, at, layout)
        chosen = layer or choices[0]
        check_choice("layer", chosen, choices)
        spare |= {names.index(name) for name in choices if name != chosen}
        more = f" With {spell('layer')}, choose from {quote_some(choices)}." if choices[1:] else ""
        table.notes.append(f"Read {layout.tool}'s column {chosen!r}.{more}")
    spare = {j for j in spare if j not in table.keep and names[j] not in known}
    table.note("Left out", sorted(spare), f"of {layout.tool}'s bookkeeping", KEEP_CURE)
    return spare


def _bare(name: str) -> str:
    return re.sub(r"[^#\w]|_", "", name.lower())


def _by_header(names: Sequence[str]) -> tuple[Layout, int] | None:
    """Return the layout that has this header, and the position of the column that names rows."""
    ends = {j: _bare(names[j]) for j in (*range(len(names))[:_ENDS], *range(len(names))[-_ENDS:])}
    for layout in LAYOUTS:
        found = [[j for j, name in ends.items() if re.fullmatch(p, name)] for p in layout.header]
        if found and all(found):
            return layout, found[0][0]
    return None


def _by_marker(table: Table) -> tuple[Layout, int] | None:
    for j in table.text_columns()[:2]:
        cells = list(table.words[j].values())
        if not repeated(cells[-_ENDS:]) and (layout := layout_of_features(cells)):
            return layout, j
    return None


def _has_samples_in_rows(
    table: Table, at: int, options: ReadOptions, known: Collection[str]
) -> bool:
    """Whether the rows are the samples after all, as where genes are classified by their length."""
    if options.samples_in is not None:
        return options.samples_in == "rows"
    down, across = (any(name in known for name in side) for side in (table.text(at), table.names))
    is_known_so = (down and not across) if options.labels else (across and not down)
    return is_known_so or bool(table.positions([options.label]))


def _one_level(table: Table, layout: Layout) -> str | None:
    """Return the level at which the tool counted, if the table states one. Stop at several."""
    if layout.uniform is None or layout.uniform not in (bare := list(map(_bare, table.names))):
        return None
    at = bare.index(layout.uniform)
    if len(levels := list(dict.fromkeys(filter(None, table.text(at))))) > 1:
        raise InputError(
            f"Its column {table.names[at]!r} holds {quote_some(levels)}, so {layout.tool} has "
            "counted the same reads more than once. Save the rows of one of these."
        )
    return levels[0] if levels else None


def _require_one_sample(table: Table, at: int, layout: Layout) -> None:
    """Stop where files of one sample were put one below the other."""
    # Two taxa may share a name, but not an id as well.
    ids = [j for j, name in enumerate(table.names) if re.search("tax.*id$", _bare(name))]
    keys = map("\t".join, zip(*map(table.text, (at, *ids)), strict=True))
    if twice := [key.partition("\t")[0] for key in repeated(keys)]:
        raise InputError(
            f"It has the columns of {layout.tool}'s file of one sample, but lists "
            f"{quote_some(twice)} more than once. Name each sample's own file: they are stacked."
        )


def _by_strand(table: Table, layout: Layout, row: int, columns: list[int]) -> set[float]:
    """Return a row's counts if these columns agree on it in threes, as STAR's strands do."""
    if _STRANDS[0] not in layout.counts or len(columns) % 3:
        return set()
    threes = dense(table.values[[row]])[0, columns].reshape(-1, 3)
    return set(threes[:, 0]) if (threes == threes[:, :1]).all() else set()


def _file_sample(path: Path, layout: Layout, known: Collection[str]) -> str:
    """Return the name of a file's one sample: the file's, or its folder's if the labels say so."""
    folder = path.absolute().parent.name
    stem = re.sub(rf"({layout.suffix})$|\.\w+(\.(gz|bz2|xz|zip))?$", "", path.name, count=1)
    names = (*_spellings(path.name, layout), *_spellings(folder, layout))
    return next((name for name in names if name in known), stem or folder)


def _spellings(name: str, layout: Layout) -> Iterator[str]:
    """Yield a sample's name, then without the tool's suffix, its folder and each of its endings.

    Its folders come last, since STAR's files may all be named alike.
    """
    *folders, _ = re.split(r"[/\\]", name)
    yield name
    yield (name := re.sub(rf"({layout.suffix})$", "", name))
    yield (name := re.split(r"[/\\]", name)[-1])
    while (shorter := _FILE_WORD.sub("", name)) != name:
        yield (name := shorter)
    yield name.removesuffix("Aligned")  # STAR joins this to a BAM file's prefix
    yield from reversed(folders)
