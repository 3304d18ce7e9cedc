from spherekernels.steps.headline import TABLES as HEADLINE_TABLES

CLUSTER_TABLES = (
    "clusters",
    "cluster_names",
    "cluster_levels",
    "markers",
    "confounders",
)


rule headline:
    """Score the whole procedure behind the model, with every choice made inside the folds."""
    input:
        data=rules.dataset.output.data,
        folds=rules.folds.output.folds,
        scores=lambda w: searched_scores(w.dataset),
    output:
        tables=[f"{WORK}/{{dataset}}/{table.name}.csv" for table in HEADLINE_TABLES],
    log:
        f"{LOGS}/{{dataset}}/headline.log",
    # It is the longest job of most studies.
    priority: 2
    conda:
        "../envs/spherekernels.yaml"
    threads: headline_threads
    resources:
        mem_mb=headline_memory,
        runtime=svm_minutes,
    params:
        settings=step(
            "headline",
            lambda w: model_settings(w.dataset)
            | DATASETS[w.dataset].model_dump(include={"positive", "specificity"}),
        ),
    script:
        "../scripts/run_step.py"


rule clusters:
    """Find and name the clusters of a data set without labels."""
    input:
        data=rules.dataset.output.data,
        samples=rules.dataset.output.samples,
    output:
        model=f"{WORK}/{{dataset}}/clusters/fitted.npz",
        tables=[f"{WORK}/{{dataset}}/clusters/{name}.csv" for name in CLUSTER_TABLES],
    log:
        f"{LOGS}/{{dataset}}/clusters.log",
    conda:
        "../envs/spherekernels.yaml"
    threads: svm_threads
    resources:
        mem_mb=memory(1500, 6),
        runtime=minutes(20),
    params:
        settings=step(
            "clusters",
            lambda w: {
                **w,
                "n_clusters": DATASETS[w.dataset].n_clusters,
                "map": DATASETS[w.dataset].maps[0],
                "keep_rows": STUDY.svm.keep_rows,
                "seed": STUDY.seed,
            },
        ),
    script:
        "../scripts/run_step.py"


rule model:
    """Fit the model for new rows."""
    input:
        data=f"{WORK}/{FIRST}/dataset.npz",
        folds=f"{WORK}/{FIRST}/plan.npz",
        scores=searched_scores(FIRST),
    output:
        model=f"{WORK}/{FIRST}/fitted.npz",
        summary=f"{WORK}/{FIRST}/model.csv",
    log:
        f"{LOGS}/{FIRST}/model.log",
    conda:
        "../envs/spherekernels.yaml"
    threads: svm_threads
    resources:
        mem_mb=svm_memory,
        runtime=svm_minutes,
    params:
        settings=step("model", lambda w: model_settings(FIRST)),
    script:
        "../scripts/run_step.py"
