rule download:
    """Find or fetch a data set's pinned files, on the machine that runs Snakemake."""
    output:
        located=f"{WORK}/{{dataset}}/files.json",
    log:
        f"{LOGS}/{{dataset}}/download.log",
    # Before all else, so that a missing file stops the run at once.
    priority: 4
    localrule: True
    conda:
        "../envs/spherekernels.yaml"
    resources:
        mem_mb=memory(200, 0),
        runtime=minutes(30),
    params:
        settings=step(
            "download",
            lambda w: {
                "downloads": DATASETS[w.dataset].downloads,
                "data_folder": STUDY.data_folder,
            },
        ),
    script:
        "../scripts/run_step.py"
