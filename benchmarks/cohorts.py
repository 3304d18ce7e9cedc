"""The whole procedure under cohorts, on simulated studies whose truth is known.

Run `python benchmarks/cohorts.py`. A cohort has 100 rows of counts of 100 taxa, and shifts every
taxon by half a row's own noise. The advice is the study's: our model or the linear baseline, unless
a fact explains the score. The truth is the saved model's mean AUC in 50 fresh cohorts.

no signal: half of each cohort are cases.
batch alone: nine in ten of a cohort are cases, or controls, by turns.
signal: 10 taxa differ, for a best possible AUC of 0.75. Each one's effect varies by half of itself
between cohorts.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from itertools import product

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.metrics import roc_auc_score

from spherekernels.base.arrays import Array
from spherekernels.base.threads import thread_count
from spherekernels.kernels.registry import KERNELS
from spherekernels.maps.views import View
from spherekernels.study.confounders import EXPLAINS, confounders
from spherekernels.study.markers import FALSE_DISCOVERIES, markers
from spherekernels.study.methods import Task, draw_plan, tabulate
from spherekernels.study.procedure import SvmProcedure
from spherekernels.study.registry import BASELINES
from spherekernels.study.stages import SvmSettings
from spherekernels.validation.facts import COHORT, Facts
from spherekernels.validation.rules import beats_chance, main_score
from spherekernels.validation.targets import Classes
from timing import markdown_table, print_machine

TAXA, ROWS, PLANTED = 100, 100, np.arange(40, 50)
EFFECT = stats.norm.ppf(0.75) * np.sqrt(2 / len(PLANTED))
DESIGNS = ("no signal", "batch alone", "signal")


def cohort(design: str, number: int, rng: np.random.Generator) -> tuple[Array, Array]:
    share = (0.1, 0.9)[number % 2] if design == "batch alone" else 0.5
    y = np.arange(ROWS) < share * ROWS
    logs = np.linspace(2, -2, TAXA) + 0.5 * rng.normal(size=TAXA) + rng.normal(size=(ROWS, TAXA))
    if design == "signal":
        effects = EFFECT * np.resize([1, -1], len(PLANTED)) * rng.normal(1, 0.5, len(PLANTED))
        logs[:, PLANTED] += np.outer(y - 0.5, effects)
    shares = np.exp(logs) / np.exp(logs).sum(axis=1, keepdims=True)
    return rng.multinomial(20_000, shares).astype(float), np.where(y, "ill", "well")


def trial(job: tuple[str, int, bool, int]) -> dict[str, object]:
    design, count, is_told, seed = job
    rng = np.random.default_rng([DESIGNS.index(design), count, seed])
    X, y = map(np.concatenate, zip(*(cohort(design, k, rng) for k in range(count)), strict=True))
    sites = np.repeat(np.arange(count), ROWS).astype(str)
    facts = Facts(pd.DataFrame({"where": sites}), {COHORT: "where"} if is_told else {})
    target, settings = Classes(y), SvmSettings(repeats=1)
    plan = draw_plan(target, facts, settings, seed)
    task, model = (
        Task(View("none", X, TAXA), target, facts, plan, settings),
        SvmProcedure(KERNELS["heat"]),
    )
    said = [
        tabulate(task, method.cross_validate(task))["svm_predictions"]
        for method in (model, BASELINES["logistic"])
    ]
    scores = [main_score(one, task.metric, plan.rule) for one in said]
    checked = confounders(facts.take(said[0].id.to_numpy()), said[0], task.metric)
    is_advised = any(map(beats_chance, scores)) and not (checked.verdict == EXPLAINS).any()
    found = {"design": design + ", no --cohort" * (not is_told), "cohorts": count}
    if not is_told:
        return found | {"advised": is_advised}
    saved, fresh = model.fit_all(task, "heat", "auto"), (cohort(design, k, rng) for k in range(50))
    truth = np.mean([roc_auc_score(new, saved.decision_function(rows)) for rows, new in fresh])
    tested = markers(task, np.arange(TAXA), sites, None).query("label == 'ill'")
    named = tested.column[tested.fdr < FALSE_DISCOVERIES]
    true = np.isin(named, PLANTED).sum() * (design == "signal")
    return found | {
        "advised": is_advised,
        "covered": scores[0]["score_low"] <= truth <= scores[0]["score_high"],
        "width": scores[0]["score_high"] - scores[0]["score_low"],
        "true AUC": truth,
        "false among markers": (len(named) - true) / max(len(named), 1),
        "planted ones found": true / len(PLANTED),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=50, help="for each line")
    seeds, counts = range(parser.parse_args().trials), (3, 5, 8)
    jobs = [
        *product(DESIGNS, counts, [True], seeds),
        *product(DESIGNS[1:2], (2, 3), [False], seeds),
    ]
    print_machine()
    with ProcessPoolExecutor(thread_count()) as pool:
        found = pd.DataFrame(pool.map(trial, jobs)).set_index(["design", "cohorts"]).astype(float)
    table = (100 * found.groupby(level=[0, 1], sort=False).mean()).round(1).reset_index()
    print(f"In %\n\n{markdown_table(table.fillna('').to_dict('records'))}")


if __name__ == "__main__":
    main()
