rule dataset:
    """Load and check a data set, and encode its texts if that is asked."""
    input:
        made=made_files,
        located=located_files,
        same_rows=same_rows,
    output:
        data=f"{WORK}/{{dataset}}/dataset.npz",
        summary=f"{WORK}/{{dataset}}/datasets.csv",
        notes=f"{WORK}/{{dataset}}/notes.csv",
        samples=f"{WORK}/{{dataset}}/samples.csv",
        facts_table=f"{WORK}/{{dataset}}/facts.csv",
        lists=f"{OUT}lists/notes-{{dataset}}.csv",
    log:
        f"{LOGS}/{{dataset}}/dataset.log",
    retries: RETRIES_ON_DATA
    localrule: SMALL_DATA and not any(entry.encoder for entry in DATASETS.values())
    conda:
        "../envs/spherekernels.yaml"
    threads: lambda w: 8 if DATASETS[w.dataset].encoder else 1
    resources:
        mem_mb=reading_memory,
        runtime=reading_minutes,
    params:
        settings=step("dataset", data_settings),
    script:
        "../scripts/run_step.py"


rule normalize:
    """Put a data set under one map."""
    input:
        data=rules.dataset.output.data,
    output:
        view=f"{WORK}/{{dataset}}/{{map}}/rows.npz",
        summary=f"{WORK}/{{dataset}}/{{map}}/maps.csv",
    log:
        f"{LOGS}/{{dataset}}/normalize-{{map}}.log",
    # The long jobs wait for it.
    priority: 2
    retries: RETRIES_ON_DATA
    localrule: SMALL_DATA
    conda:
        "../envs/spherekernels.yaml"
    resources:
        mem_mb=memory(500, 5),
        runtime=minutes(10),
    params:
        settings=step(
            "normalize",
            lambda w: {**w, "required": DATASETS[w.dataset].compared_maps == [w.map]},
        ),
    script:
        "../scripts/run_step.py"
