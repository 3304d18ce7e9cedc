from spherekernels.steps.headline import TABLES as HEADLINE_TABLES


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
    priority: 1
    conda:
        "../envs/spherekernels.yaml"
    threads: svm_threads
    resources:
        mem_mb=svm_memory,
        runtime=svm_minutes,
    params:
        settings=step(
            "headline",
            lambda w: model_settings(w.dataset)
            | DATASETS[w.dataset].model_dump(include={"positive", "specificity"}),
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
