"""`read_dataset`: a user's files as a data set, by the steps in the modules beside this one."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from spherekernels.base.arrays import Array
from spherekernels.base.errors import InputError, MissingLabelError, at
from spherekernels.base.limits import check_limit
from spherekernels.read.cleaning import as_facts, clean, odd_names, without_totals
from spherekernels.read.dataset import Dataset
from spherekernels.read.dates import in_time_order, refuse_dates_in_rows
from spherekernels.read.formats.documents import column_documents, documents_column, start_of
from spherekernels.read.formats.load import Paths, Source, as_paths, load_table
from spherekernels.read.formats.source import name_of
from spherekernels.read.labels import LabelFile, join_labels, read_label_file
from spherekernels.read.new_rows import shared_features
from spherekernels.read.notes import SHOWN, ListNote, quote_some
from spherekernels.read.options import DEFAULT_LABEL, NO_GROUP, ReadOptions, spell
from spherekernels.read.recipe import Recipe
from spherekernels.read.tables.cells import MISSING, any_number
from spherekernels.read.tables.names import find, loose_name, make_unique, no_column, require
from spherekernels.read.tables.samples import Samples, stack_samples, to_samples
from spherekernels.read.tables.table import Table, transposed
from spherekernels.read.values import check_classes, target_values, with_gaps
from spherekernels.validation.facts import CONSEQUENCE, COVARIATE, SPLIT, TEST, Facts, side_of

_BY_FILE = "file"


def read_dataset(
    path: Paths,
    label: str | None = DEFAULT_LABEL,
    labels: str | Path | None = None,
    **options: Any,
) -> Dataset:
    """Read a table, documents or a matrix from one file, or stack several.

    Parameters
    ----------
    path : path, a list of paths, or a DataFrame
        The data. A file's format is told from its name and its content.
    label : str or None
        The column of classes, or None for data without.
    labels : path or None
        A second file that holds that column, matched by id.
    **options
        Those of the command line, such as `drop_missing=True` or `target="pH"`.

    Returns
    -------
    Dataset
        `X` has a sample in each row; it is float64, and CSR if mostly zero. `y`, `ids` and
        `columns` are text, but `y` is float64 where `target` names a column of numbers. `notes`
        says what was decided, left out and dropped. For documents, `texts` has the start of each.
        `facts.table` is a DataFrame of text with every column that is no feature, id or label,
        from the data and the label file. `facts.roles` names those that an option gave a role.

    References
    ----------
    The manual's page docs/reference/data.md lists every format and option.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "counts.csv")
    ...     _ = path.write_text("id,site,a,b\\ns1,gut,3,1\\ns2,skin,2,5\\n")
    ...     data = read_dataset(path, label="site")
    >>> data.X.tolist(), data.y.tolist()
    ([[3.0, 1.0], [2.0, 5.0]], ['gut', 'skin'])
    """
    label = None if options.get("target") is not None and label == DEFAULT_LABEL else label
    chosen = ReadOptions.checked({"label": label, "labels": labels, **options})
    sources = as_paths(path)
    paths = list(map(name_of, sources))
    by_file = chosen.split == _BY_FILE and len(paths) > 1
    roles = {
        "label": chosen.target or chosen.label,  # a target's column is found as a label's is
        "group": None if chosen.group == NO_GROUP else chosen.group,
        "split": None if by_file else chosen.split,
    }
    chosen = chosen.model_copy(update=roles)
    with at(chosen.labels):
        label_file = read_label_file(Path(chosen.labels), chosen) if chosen.labels else None
    parts: list[Samples] = []
    for file in sources:
        with at(name_of(file)):
            part, recipe = _read_file(file, chosen, label_file)
        parts.append(part)
    with at(", ".join(map(str, paths))):
        samples = with_gaps(stack_samples(parts, paths), chosen)
        if by_file:
            taken = [*samples.facts, *(label_file.columns if label_file else ())]
            samples.roles[SPLIT] = name = make_unique([*taken, SPLIT])[-1]
            tested = len(parts[-1].ids)
            samples.facts[name] = ["train"] * (len(samples.ids) - tested) + [TEST] * tested
        if label_file is not None:
            # A target that is missing is reported, and not just left out.
            samples = join_labels(samples, label_file, keep_empty=chosen.target is not None)
        told = _told_facts(samples, chosen) if chosen.covariate or chosen.consequence else {}
        samples, recipe = _with_facts_apart(samples, recipe, chosen, told.values())
        if chosen.features_of is not None:
            samples = shared_features(samples, recipe, Path(chosen.features_of))
        samples, recipe = _with_transform(samples, recipe, chosen)
        return _as_dataset(clean(samples, recipe, chosen), recipe, chosen, told)


def _with_facts_apart(
    samples: Samples, recipe: Recipe, options: ReadOptions, told: Collection[str]
) -> tuple[Samples, Recipe]:
    """Move odd columns, and the covariates and consequences, from the features to the facts."""
    odd = []
    if recipe.kind != "documents" and not options.returns and options.latitude is None:
        kept = set(map(loose_name, [*options.keep, *told]))
        odd = [name for name in odd_names(samples) if loose_name(name) not in kept]
    moved = [name for name in samples.columns if name in told]
    samples = as_facts(as_facts(samples, odd), moved, "of covariates or consequences", "")
    return samples, replace(recipe, facts=odd + moved)


def _with_transform(
    samples: Samples, recipe: Recipe, options: ReadOptions
) -> tuple[Samples, Recipe]:
    """Return the columns that degrees or returns take, or the texts' vectors, and that recipe."""
    if options.latitude is not None:
        names, axes = samples.columns, ("latitude", "longitude")
        inputs = [names[require(getattr(options, axis), names, spell(axis))] for axis in axes]
        return samples.with_columns(inputs), replace(recipe, transform="sphere", inputs=inputs)
    if options.returns:
        samples = in_time_order(samples)
        recipe = replace(recipe, transform="returns", inputs=samples.columns, clip=options.clip)
    elif options.encoder is not None:
        from spherekernels.read.encoder import encoded  # slow to import

        samples, checksum = encoded(samples, options.encoder)
        recipe = replace(recipe, encoder=options.encoder, encoder_checksum=checksum)
    return samples, recipe


def _told_facts(samples: Samples, options: ReadOptions) -> dict[str, str]:
    """Return the covariates and consequences by role, as "covariate age". They may have gaps."""
    names = [name for name in samples.facts if name != samples.roles.get("label")]
    known = set(map(loose_name, names))
    names += [name for name in samples.columns if loose_name(name) not in known]
    return {
        f"{role} {name}": name
        for role in (COVARIATE, CONSEQUENCE)
        for name in (names[require(one, names, spell(role))] for one in getattr(options, role))
    }


def _read_file(
    path: Source, options: ReadOptions, labels: LabelFile | None
) -> tuple[Samples, Recipe]:
    table = load_table(path, options, labels.ids if labels else ())
    symbols = {id: name for name, id in table.gene_ids.items()}
    genes = {o: [symbols.get(n, n) for n in getattr(options, o)] for o in ("keep", "ignore")}
    options = options.model_copy(update=genes)
    if options.layer is not None and find(options.layer, table.layers) is None:
        raise InputError(
            f"It has no matrix or column of lists {options.layer!r} for {spell('layer')}. "
            + (f"It has {quote_some(table.layers)}." if table.layers else "Remove that option.")
        )
    if _where_samples_are(table, options, labels) == "columns":
        table = transposed(table, options, labels.ids if labels else ())
    elif options.returns and options.samples_in is None:
        refuse_dates_in_rows(table)
    text_column = None
    if (column := documents_column(table, options)) is not None:
        text_column = table.names[column]
        id_name = options.id or (labels.id_name if labels else None)
        roles_of = (name for name in options.named if name != options.id)
        table = column_documents(table, column, id_name if table.has(id_name) else None, *roles_of)
    if 0 in table.values.shape:
        raise InputError("It holds no numbers or words.")
    elsewhere = labels.roles if labels else {}
    roles = {role: name for role, name in options.roles.items() if role not in elsewhere}
    for role in set(roles) - {"label"} if labels else ():  # a slip may be for either file's column
        require(roles[role], [*(labels.columns if labels else ()), *table.all_names], spell(role))
    if "label" in roles and not table.has(roles["label"]):
        is_asked = roles["label"] != DEFAULT_LABEL or options.target
        if is_asked or table.kind != "matrix" or table.annotations:
            raise _no_label(table, roles["label"], options)
        del roles["label"]
        table.notes.append("The file holds no labels.")
    is_twice = "label" in elsewhere and options.label not in (None, DEFAULT_LABEL)
    twice = table.positions([options.label]) - table.positions([*options.ignore, *options.keep])
    if is_twice and twice and table.kind == "table":  # that copy would give the answer away
        table.notes.append(f"Left out the column {options.label!r}, which the label file has too.")
        table.left_out |= twice
    id_name = options.id if labels is None else labels.id_name_in(table, options)
    samples = to_samples(table, options, roles, id_name)
    recipe = Recipe(
        kind=table.kind,
        source_width=None if table.has_names else len(table.names),
        label=roles.get("label"),
        id=id_name or samples.id_name,
        layer=options.layer,
        text_column=text_column,
        least_share=options.least_share,
        missing=options.missing,
        not_missing=options.not_missing,
        gene_ids=table.gene_ids,
    )
    return without_totals(samples) if table.kind == "table" else samples, recipe


def _where_samples_are(table: Table, options: ReadOptions, labels: LabelFile | None) -> str:
    if table.samples_in and options.samples_in not in (None, table.samples_in):
        raise InputError(f"This format fixes where samples are. Remove {spell('samples_in')}.")
    if side := table.stated_side(options):
        return side
    if labels is not None:
        return labels.side_of(table, options)
    if options.label is None and options.id is None:
        table.notes.append(f"Each row was taken as a sample. If not, set {spell('samples_in')}.")
    return "rows"


def _no_label(table: Table, name: str, options: ReadOptions) -> InputError:
    if table.kind == "documents" and not table.annotations:
        return MissingLabelError(
            f"It holds documents, but no labels named {name!r}. Put the class and a tab at the "
            f"start of each line, or ask for none. If it is a table, name the column of classes "
            f"with {options.label_option}, and leave out {spell('format')}."
        )
    text = list(table.annotations) or [table.names[j] for j in table.text_columns()]
    maybe = f" Columns that may hold labels: {quote_some(filter(None, text))}." if any(text) else ""
    return MissingLabelError(
        f"{no_column(name, table.all_names or ['(none)'], options.label_option)}{maybe} Labels may "
        f"also come from a second file, with {spell('labels')}, or you may ask for none."
    )


def _as_dataset(
    samples: Samples, recipe: Recipe, options: ReadOptions, told: dict[str, str]
) -> Dataset:
    labels, notes, y = samples.labels, samples.notes, None
    sides = samples.facts[samples.roles[SPLIT]] if SPLIT in samples.roles else []
    if odd := set(map(side_of, set(sides))) - {"train", TEST}:
        raise InputError(f"The column for {spell('split')} holds {min(odd)!r}. Use train and test.")
    if labels is not None and options.target is not None:
        y = target_values(labels, samples.ids, options.target, options.decimal)
    elif labels is not None:
        y = _text_array(labels)
        notes += check_classes(sorted(set(labels)))
    lists = {k: note.names for k, note in enumerate(notes) if isinstance(note, ListNote)}
    listed = [(k, name) for k, names in lists.items() if len(names) > SHOWN for name in names]
    return Dataset(
        X=samples.X,
        y=y,
        facts=_facts(samples, told),
        columns=_text_array(samples.columns),
        notes=_text_array(notes),
        listed=_text_array([name for _, name in listed]),
        listed_in=np.array([k for k, _ in listed], dtype=int),
        recipe=recipe.with_totals(samples.X).to_json(),
        texts=None if samples.texts is None else np.array([*map(start_of, samples.texts)], object),
    )


def _facts(samples: Samples, told: dict[str, str]) -> Facts:
    """Return all facts but the label. Among numbers, a mark such as NA becomes an empty cell."""
    roles, table = dict(samples.roles), {}
    label = roles.pop("label", None)
    for name, cells in samples.facts.items():
        kinds = set() if name in samples.roles.values() else set(cells) - {""}
        filled = kinds - MISSING
        has_marks = filled and filled != kinds and None not in map(any_number, filled)
        if name != label or name in roles.values():
            table[name] = [c if c in filled else "" for c in cells] if has_marks else cells
    return Facts(pd.DataFrame(table, pd.Index(samples.ids), dtype=object), roles | told)


def _text_array(cells: Sequence[str]) -> Array:
    """Return the strings as an array, within the limit: each takes the room of the longest."""
    check_limit("bytes", 4 * len(cells) * max(map(len, cells), default=0))
    return np.array(cells, dtype=str)
