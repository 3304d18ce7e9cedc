rule claims:
    """Test each claim of the theory against its evidence."""
    output:
        claims=f"{OUT}tables/claims.csv",
        evidence=f"{OUT}tables/theory.csv",
    log:
        f"{LOGS}/claims.log",
    conda:
        "../envs/spherekernels.yaml"
    resources:
        mem_mb=memory(1000, 0),
        runtime=minutes(20),
    params:
        settings=step("theory", lambda w: {"seed": STUDY.seed}),
    script:
        "../scripts/run_step.py"
