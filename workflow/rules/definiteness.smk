rule definiteness:
    """Look for negative eigenvalues in each Gram matrix, and take its leading axes."""
    input:
        grams=rules.gram.output.grams,
    output:
        table=f"{WORK}/{{dataset}}/definiteness.csv",
        projections=f"{WORK}/{{dataset}}/kernel_pca.csv",
    log:
        f"{LOGS}/{{dataset}}/definiteness.log",
    conda:
        "../envs/spherekernels.yaml"
    threads: 1
    resources:
        mem_mb=gram_memory,
        runtime=gram_minutes,
    params:
        settings=step("definiteness"),
    script:
        "../scripts/run_step.py"
