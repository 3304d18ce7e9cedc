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
