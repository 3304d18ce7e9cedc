rule definiteness:
    """Look for negative eigenvalues in each Gram matrix, and take its leading axes."""
    input:
        grams=rules.gram.output.grams,
    output:
        table=f"{WORK}/{{dataset}}/definiteness.csv",
        projections=f"{WORK}/{{dataset}}/kernel_pca.csv",
    log:
        f"{LOGS}/{{dataset}}/definiteness.log",
    retries: RETRIES_ON_DATA
    localrule: SMALL_DATA
    conda:
        "../envs/spherekernels.yaml"
    resources:
        mem_mb=gram_memory,
        runtime=gram_minutes,
    params:
        settings=step("definiteness"),
    script:
        "../scripts/run_step.py"
