"""Draw the plan that every method meets, and refuse at once classes that cannot fill it."""

from pathlib import Path

from spherekernels.base.files import save_arrays
from spherekernels.pipeline.store import load_dataset, save_plan
from spherekernels.study.methods import draw_plan
from spherekernels.study.stages import SvmSettings
from spherekernels.study.tables import Table
from spherekernels.validation.targets import target_of

PLANS = Table("plans", "dataset plan splits metric sentence test weighted")
TABLES = (PLANS,)


def run(
    data: Path,
    folds: Path,
    summary: Path,
    dataset: str,
    rows_of: str,
    svm: SvmSettings,
    seed: int,
    positive: str | None = None,
) -> None:
    """`rows_of` names the data set whose rows these are, so that both meet the same folds."""
    loaded = load_dataset(data)
    if loaded.y is None:
        save_arrays(folds)
        PLANS.write(summary, [])
        return
    target = target_of(loaded.y)
    plan = draw_plan(target, loaded.facts, svm, seed, rows_of, positive)
    save_plan(folds, plan)
    test = plan.rule.test_in_words(metric := str(plan.metric), loaded.groups is not None)
    row = {"dataset": dataset, "plan": plan.name, "splits": len(plan.splits), "metric": metric}
    row["weighted"] = bool(svm.weights_for(target, None))
    PLANS.write(summary, [row | {"sentence": plan.sentence, "test": test}])
