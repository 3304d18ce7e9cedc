rule embedding:
    """SNE and t-SNE of a data set."""
    input:
        data=rules.dataset.output.data,
        views=all_views,
    output:
        tables=[
            f"{WORK}/{{dataset}}/{name}.csv"
            for name in ("embedding", "coordinates", "kl_curves", "shepard")
        ],
    log:
        f"{LOGS}/{{dataset}}/embedding.log",
    # Early, or a core would idle beside it while the headline waits for two.
    priority: 2
    conda:
        "../envs/spherekernels.yaml"
    threads: embedding_threads
    resources:
        mem_mb=embedding_memory,
        runtime=embedding_minutes,
    params:
        settings=step(
            "embedding",
            lambda w: {
                **w,
                "embedding": STUDY.embedding_of(w.dataset),
                "seed": STUDY.seed,
            },
        ),
    script:
        "../scripts/run_step.py"


rule picture:
    """One t-SNE picture, for a quick study or for clusters."""
    input:
        data=rules.dataset.output.data,
    output:
        tables=[f"{WORK}/{{dataset}}/picture/coordinates.csv"],
    log:
        f"{LOGS}/{{dataset}}/picture.log",
    conda:
        "../envs/spherekernels.yaml"
    threads: embedding_threads
    resources:
        mem_mb=embedding_memory,
        runtime=minutes(30),
    params:
        settings=step("picture", lambda w: {**w, "seed": STUDY.seed}),
    script:
        "../scripts/run_step.py"
