METHOD_TABLES = ("svm_folds", "svm_grid", "svm_predictions", "learning_curves")


rule folds:
    """Draw the plan of folds that every map and kernel meets."""
    input:
        data=rules.dataset.output.data,
    output:
        folds=f"{WORK}/{{dataset}}/plan.npz",
        summary=f"{WORK}/{{dataset}}/plans.csv",
    log:
        f"{LOGS}/{{dataset}}/folds.log",
    # First, so that a mistake in the classes stops the run before any long job.
    priority: 3
    retries: RETRIES_ON_DATA
    localrule: SMALL_DATA
    conda:
        "../envs/spherekernels.yaml"
    resources:
        mem_mb=memory(500, 2),
        runtime=minutes(10),
    params:
        settings=step(
            "folds",
            lambda w: {
                **w,
                "rows_of": DATASETS[w.dataset].same_rows_as or w.dataset,
                "positive": DATASETS[w.dataset].positive,
                "svm": {
                    key: getattr(STUDY.svm, key)
                    for key in ("folds", "repeats", "metric")
                },
                "seed": STUDY.seed,
            },
        ),
    script:
        "../scripts/run_step.py"


rule checks:
    """Look for shortcuts to the class, such as a column that encodes it."""
    input:
        data=rules.dataset.output.data,
        folds=rules.folds.output.folds,
    output:
        tables=[f"{WORK}/{{dataset}}/{name}.csv" for name in ("classes", "shortcuts")],
    log:
        f"{LOGS}/{{dataset}}/checks.log",
    retries: RETRIES_ON_DATA
    localrule: SMALL_DATA
    conda:
        "../envs/spherekernels.yaml"
    resources:
        mem_mb=memory(500, 5),
        runtime=minutes(10),
    params:
        settings=step("checks", lambda w: {**w}),
    script:
        "../scripts/run_step.py"


rule svm:
    """Nested cross-validation of every kernel under one map."""
    input:
        data=rules.dataset.output.data,
        view=rules.normalize.output.view,
        folds=rules.folds.output.folds,
    output:
        tables=[f"{WORK}/{{dataset}}/{{map}}/{name}.csv" for name in METHOD_TABLES],
    log:
        f"{LOGS}/{{dataset}}/svm-{{map}}.log",
    priority: 1
    conda:
        "../envs/spherekernels.yaml"
    threads: svm_threads
    resources:
        mem_mb=svm_memory,
        runtime=svm_minutes,
    params:
        settings=step(
            "svm",
            lambda w: {
                "dataset": w.dataset,
                "kernels": VIEWS[w.dataset][w.map],
                **svm_settings(w.dataset),
                "checked_rows": STUDY.definiteness.max_rows,
                "seed": STUDY.seed,
            },
        ),
    script:
        "../scripts/run_step.py"


rule baseline:
    """Cross-validation of a learner that is no kernel SVM, on the same folds."""
    input:
        data=rules.dataset.output.data,
        folds=rules.folds.output.folds,
    output:
        tables=[
            f"{WORK}/{{dataset}}/baselines/{{baseline}}/{name}.csv"
            for name in METHOD_TABLES
        ],
    log:
        f"{LOGS}/{{dataset}}/baseline-{{baseline}}.log",
    # On small data the forest is the longest job of one core.
    priority: 2
    conda:
        "../envs/spherekernels.yaml"
    threads: svm_threads
    resources:
        mem_mb=memory(1500, 20),
        runtime=minutes(30, 2),
    params:
        settings=step(
            "baseline",
            lambda w: {**w, **svm_settings(w.dataset), "seed": STUDY.seed},
        ),
    script:
        "../scripts/run_step.py"


rule protocol:
    """Heat and the parametrix on one shared grid of t, on the same folds."""
    input:
        data=rules.dataset.output.data,
        views=all_views,
        folds=rules.folds.output.folds,
    output:
        table=f"{WORK}/{{dataset}}/protocol_folds.csv",
    log:
        f"{LOGS}/{{dataset}}/protocol.log",
    conda:
        "../envs/spherekernels.yaml"
    threads: svm_threads
    resources:
        mem_mb=svm_memory,
        runtime=svm_minutes,
    params:
        settings=step(
            "protocol",
            lambda w: {
                "dataset": w.dataset,
                "t_stars": STUDY.paper_protocol,
                "costs": DATASETS[w.dataset].costs,
                "metric": STUDY.svm.metric,
                "class_weight": DATASETS[w.dataset].class_weight,
            },
        ),
    script:
        "../scripts/run_step.py"
