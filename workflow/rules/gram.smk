rule gram:
    """Store each kernel's Gram matrix on a sample of rows."""
    input:
        data=rules.dataset.output.data,
        views=all_views,
    output:
        grams=temp(directory(f"{WORK}/{{dataset}}/grams")),
    log:
        f"{LOGS}/{{dataset}}/gram.log",
    retries: RETRIES_ON_DATA
    localrule: SMALL_DATA
    conda:
        "../envs/spherekernels.yaml"
    resources:
        mem_mb=gram_memory,
        runtime=gram_minutes,
    params:
        settings=step(
            "gram",
            lambda w: {
                "dataset": w.dataset,
                "kernels": VIEWS[w.dataset],
                "max_rows": STUDY.definiteness.max_rows,
                "seed": STUDY.seed,
            },
        ),
    script:
        "../scripts/run_step.py"
