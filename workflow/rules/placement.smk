# On a cluster, a job of a few seconds would wait longer in the queue than it runs.

SHORT = ["tables", "report", "figures_theory"]
if max(map(source_mb, DATASETS)) <= 100:
    SHORT += ["dataset", "normalize", "folds", "checks"]
    if STUDY.definiteness.max_rows <= 2000:
        SHORT += ["gram", "definiteness"]

for short in (getattr(rules, name).rule for name in SHORT):
    workflow.localrules(short.name)
    # No scheduler kills these, so a failure is a mistake that a retry would only repeat.
    short.restart_times = 0
