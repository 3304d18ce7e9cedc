# The tables, and what the chapters make of them.

from spherekernels.steps.tables import DATA_TABLES

TABLES = [f"{OUT}tables/{table.name}.csv" for table in DATA_TABLES]
UNLABELLED = [name for name, entry in DATASETS.items() if entry.has_no_labels]
PARTS = (
    per_dataset([rules.dataset.output.summary, rules.dataset.output.notes])
    + per_dataset([rules.dataset.output.samples, *rules.checks.output])
    + per_dataset(rules.dataset.output.facts_table)
    + per_dataset([rules.folds.output.summary, *rules.headline.output])
    + ([rules.model.output.summary] if STUDY.model and not UNLABELLED else [])
    + per_dataset(rules.clusters.output.tables, UNLABELLED)
)
if not STUDY.quick:
    COMPARED = [name for name, entry in DATASETS.items() if not entry.headline_only]
    PARTS += (
        per_view(rules.normalize.output.summary, COMPARED)
        + per_dataset(rules.definiteness.output, COMPARED)
        + per_method(rules.svm.output, rules.baseline.output, COMPARED)
        + per_dataset(rules.embedding.output, COMPARED)
        + per_dataset(rules.protocol.output, COMPARED if STUDY.paper_protocol else [])
    )
else:
    PARTS += per_method(rules.svm.output, rules.baseline.output, [])
PARTS += per_dataset(rules.picture.output, DATASETS if STUDY.quick else UNLABELLED)
WITH_THEORY = STUDY.theory and not STUDY.quick


rule tables:
    """Gather the tidy tables, and compare the SVMs."""
    input:
        parts=PARTS,
    output:
        tables=TABLES,
    log:
        f"{LOGS}/tables.log",
    retries: 0
    localrule: True
    conda:
        "../envs/spherekernels.yaml"
    resources:
        mem_mb=memory(600, 20),
        runtime=minutes(10),
    params:
        settings=step("tables"),
    script:
        "../scripts/run_step.py"


rule save:
    """Save the model with the study's verdict on it."""
    input:
        fitted=f"{WORK}/{FIRST}/{'clusters/' * bool(UNLABELLED)}fitted.npz",
        tables=TABLES,
    output:
        model=f"{OUT}model.npz",
    log:
        f"{LOGS}/save.log",
    retries: 0
    localrule: True
    conda:
        "../envs/spherekernels.yaml"
    # It is short, and must not keep the report from its cores.
    threads: 0
    resources:
        mem_mb=memory(600, 20),
        runtime=minutes(10),
    params:
        settings=step("save"),
    script:
        "../scripts/run_step.py"


rule figures_theory:
    """Draw the figures that need no data."""
    input:
        tables=list(rules.claims.output),
    output:
        redraw_mark("theory"),
        files=file_list("theory"),
    log:
        f"{LOGS}/figures-theory.log",
    retries: 0
    localrule: True
    conda:
        "../envs/spherekernels.yaml"
    resources:
        mem_mb=memory(1000, 20),
        runtime=minutes(10),
    params:
        settings=step(
            "figures", lambda w: {"settings": STUDY.figures, **drawing_settings()}
        ),
    script:
        "../scripts/run_step.py"


THEORY_FILES = list(rules.figures_theory.output) if WITH_THEORY else []


rule report:
    """Write the other figures, the LaTeX tables, the page and the provenance."""
    input:
        tables=TABLES + (list(rules.claims.output) if WITH_THEORY else []),
        theory_files=[file_list("theory")] if WITH_THEORY else [],
    output:
        redraw_mark("report"),
        page=f"{OUT}report.html",
        page_to_send=f"{OUT}report-to-send.html",
        files=file_list("report"),
        provenance=f"{OUT}provenance.json",
        summary=f"{OUT}summary.txt",
    log:
        f"{LOGS}/report.log",
    retries: 0
    localrule: True
    conda:
        "../envs/spherekernels.yaml"
    threads: 4
    resources:
        mem_mb=memory(2000, 20),
        runtime=minutes(20),
    params:
        settings=step(
            "report", lambda w: {"config": STUDY.as_written(), **drawing_settings()}
        ),
    script:
        "../scripts/run_step.py"


rule theory:
    """The claims and their figures. They need no data."""
    input:
        rules.claims.output,
        rules.figures_theory.output,
