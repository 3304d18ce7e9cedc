"""The settings of a study's stages. Each step gets those of its own stage, and no others."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from spherekernels.base.settings import Distinct, Number, Settings, Text, Whole, key
from spherekernels.embedding import DEFAULT_PERPLEXITY, DEFAULT_STEPS
from spherekernels.learner.grid import COSTS, LANDMARKS, WIDEST_STEP, WIDTH_STEPS
from spherekernels.ridge.search import PENALTIES, RIDGE_STEPS
from spherekernels.validation.folds import FEWEST_FOLDS
from spherekernels.validation.metrics import metric_named
from spherekernels.validation.targets import Target

USUAL_REPEATS = 3
_ONE_REPEAT_ABOVE = 3000  # rows; repeats then cost minutes and hardly sharpen an interval

Format = Literal["pdf", "png", "svg", "tiff"]
Cost = Annotated[Number, Field(gt=0, le=1e12, description="C is a number above 0.")]
Costs = Annotated[list[Cost], Field(min_length=1)]
Times = list[Annotated[Number, Field(ge=1e-4, le=100, description="t* is from 0.0001 to 100.")]]


class DefinitenessSettings(Settings):
    max_rows: Whole = key(600, "Rows in each checked Gram matrix, 10 to 2,000.", ge=10, le=2000)


class SvmSettings(Settings):
    folds: Whole = key(
        5, "Outer folds, at least 3: the others are the inner folds.", ge=FEWEST_FOLDS, le=20
    )
    repeats: Whole | None = key(
        None, "How often the folds are drawn anew; null for 3, or 1 above 3,000 rows.", ge=1, le=100
    )
    width_steps: list[Annotated[Number, Field(ge=-WIDEST_STEP, le=WIDEST_STEP)]] = key(
        list(WIDTH_STEPS), "Steps k, each the concentration 2^k / median(1 − cos θ).", min_length=1
    )
    t_star: Times = key([], "A list of t*, each the time t*·ln(n)/n, in place of width_steps.")
    class_weight: Literal["balanced"] | None = key(
        None, "null, or balanced to weigh classes alike."
    )
    approximate: Literal["auto", True, False] = key(
        "auto", "true, false, or auto for above 20,000 rows: fit through landmarks."
    )
    keep_rows: bool = key(False, "Make the model the exact machine, which holds its training rows.")
    landmarks: Whole = key(1000, "The landmarks of each fold's approximate SVM.", ge=10)
    model_landmarks: Whole = key(LANDMARKS, "The landmarks of an approximate saved model.", ge=10)
    learning_curve: list[Annotated[Whole, Field(ge=2)]] = key(
        [4, 16, 64], "A list of numbers of training rows per class; empty for no curves."
    )
    costs: Costs = key(list(COSTS), "A list of values of C, on the scale that all kernels share.")
    ridge_steps: list[Annotated[Number, Field(ge=-WIDEST_STEP, le=WIDEST_STEP)]] = key(
        list(RIDGE_STEPS), "In place of width_steps where the target is a number.", min_length=1
    )
    penalties: Costs = key(list(PENALTIES), "The ridge penalties, in place of costs, for a number.")
    metric: Annotated[str, AfterValidator(metric_named)] | None = key(
        None, "The score that selects and compares classifiers; null to choose by their sizes."
    )

    def metric_for(self, target: Target, may_shift: bool = False) -> str:
        return target.main_metric(self.metric, may_shift)

    def repeats_for(self, rows: int) -> int:
        return self.repeats or (1 if rows > _ONE_REPEAT_ABOVE else USUAL_REPEATS)

    def weights_for(self, target: Target, given: Any) -> Any:
        """Return the weights of the classes. Without a metric, clearly uneven ones are balanced."""
        return "balanced" if given is None and self.metric is None and target.is_uneven else given


class EmbeddingSettings(Settings):
    affinities: Distinct[Literal["euclidean", "heat", "vmf", "geodesic"]] = key(
        ["heat", "euclidean"], "A list: euclidean for unmapped rows, or kernels under the main map."
    )
    perplexities: list[Annotated[Number, Field(ge=1)]] = key(
        [DEFAULT_PERPLEXITY, 10],
        "A list of effective numbers of neighbours, each at least 1.",
        min_length=1,
    )
    seeds: Whole = key(3, "Random starts for each setting, 1 to 100.", ge=1, le=100)
    all_rows: bool = key(True, "Where max_rows takes a sample, also run t-SNE once on all rows.")
    textbook: bool = key(True, "Also run one variance for all rows, with stochastic descent.")
    sphere: bool = key(False, "Also embed onto a sphere, to compare that with the plane.")
    sigma: Annotated[Number, Field(gt=0)] | Literal["auto"] = key(
        "auto", "The textbook form's standard deviation: auto, or a number above 0."
    )
    iterations: Whole = key(DEFAULT_STEPS, "Steps of gradient descent.", ge=10)
    max_rows: Whole = key(1000, "Embed a stratified sample of at most this many rows.", ge=10)


def _in_lower_case(name: object) -> object:
    return name.lower() if isinstance(name, str) else name


class FigureSettings(Settings):
    """How the figures are drawn. No table depends on it."""

    style: Text | None = key(None, "A matplotlib style file, which is laid over our own style.")
    formats: Distinct[Annotated[Format, BeforeValidator(_in_lower_case)]] = key(
        ["png", "pdf"], "A list of any of pdf, png, svg and tiff.", min_length=1
    )
    dpi: Whole | None = key(
        None, "Dots per inch, from 72 to 1200; null for 200 in PNG, and else 400.", ge=72, le=1200
    )
