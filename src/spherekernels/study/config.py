"""A study's config. Each key's type, default and limits stand here, and the JSON schema follows.

Usage: python -m spherekernels.study.config > workflow/schemas/config.schema.json
"""

import json
import re
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from spherekernels.base.errors import InputError, at, check_choice
from spherekernels.base.settings import Distinct, Number, Settings, Whole, key, one_of
from spherekernels.kernels.registry import KERNELS
from spherekernels.maps.kinds import AUTO
from spherekernels.maps.named import SPHERE_MAPS
from spherekernels.maps.views import FLAT_MAPS
from spherekernels.read.options import spell
from spherekernels.study.procedure import model_kernels
from spherekernels.study.registry import BASELINES, QUICK_BASELINES
from spherekernels.study.sources import Source
from spherekernels.study.stages import (
    Costs,
    DefinitenessSettings,
    EmbeddingSettings,
    FigureSettings,
    SvmSettings,
    Times,
)

LONGEST_TITLE = 200
_NAME = r"^[A-Za-z0-9][A-Za-z0-9_-]*$"
_USUAL_MAPS = ["sqrt", "l2"]
_USUAL_BASELINES = ["none", "standardized", "forest", "logistic", "ridge", "mean"]


def _keys_as_text(given: Any) -> Any:
    return {str(name): value for name, value in given.items()} if isinstance(given, dict) else given


def _weights(given: Any) -> Any:
    if isinstance(given, str):
        check_choice("class_weight", given, ["balanced"])
    return given


Name = Annotated[str, Field(pattern=_NAME)]
Kernel = Annotated[str, one_of("kernel", KERNELS)]
Maps = Annotated[Distinct[Annotated[str, one_of("map", [AUTO, *SPHERE_MAPS])]], Field(min_length=1)]
Baselines = Distinct[Annotated[str, one_of("baseline", [*FLAT_MAPS, *BASELINES])]]
ClassWeight = Annotated[
    dict[str, Annotated[Number, Field(gt=0)]] | str | None,
    BeforeValidator(_keys_as_text),
    AfterValidator(_weights),
]


class DatasetEntry(Source):
    """A data set in a study. Where it has no settings of its own, it has the study's."""

    citation: str | None = key(None, "Whom to credit.")
    terms: str | None = key(None, "The data's licence or terms.")
    maps: Maps = key([], "A list of maps for this data set, in place of the study's.")
    baselines: Baselines = key([], "A list of baselines, in place of the study's.")
    costs: Costs = key([], "A list of values of C for this data set, in place of svm.costs.")
    class_weight: ClassWeight = key(None, "null, balanced, or a factor above 0 for named classes.")
    positive: str | None = key(None, "The class to find, for which a threshold is chosen.")
    specificity: Number | None = key(
        None,
        "The specificity that this threshold aims at, between 0 and 1; null for 0.9.",
        gt=0,
        lt=1,
    )
    n_clusters: Whole | None = key(None, "Without labels, how many clusters; null to choose.", ge=1)
    sphere: bool = key(False, "Whether to embed onto a sphere too, in place of embedding.sphere.")
    headline_only: bool = key(False, "Score the model and the other learners, and do no more.")

    @model_validator(mode="after")
    def _check_decision(self) -> Self:
        if self.specificity is not None and self.positive is None:
            raise InputError(
                f"{spell('specificity')} needs the class to find: {spell('positive')}."
            )
        if self.n_clusters and not self.has_no_labels:
            raise InputError(f"{spell('n_clusters')} is for data without a label or a target.")
        if self.positive is not None and self.label is None:
            raise InputError(f"{spell('positive')} names a class, so it needs {spell('label')}.")
        if (self.cohort or self.covariate) and self.has_no_labels:
            raise InputError("Cohorts and covariates are for a model: give a label or a target.")
        return self

    @property
    def has_no_labels(self) -> bool:
        return self.label is None and self.target is None

    @property
    def compared_maps(self) -> list[str]:
        """The maps under which kernels are compared. auto is no map of its own."""
        usual = ["correlation", "l2"] if self.returns else ["l2"] if self.latitude else _USUAL_MAPS
        return [map for map in self.maps if map != AUTO] or usual

    @property
    def source(self) -> Source:
        return Source(**{name: getattr(self, name) for name in Source.model_fields})


class Config(Settings):
    """A spherekernels study. It needs `study`, a name, and `datasets`."""

    study: Name = Field(description="The name of the folder under results/: letters, digits, _, -.")
    title: Annotated[str, Field(min_length=1, max_length=LONGEST_TITLE)] | None = key(
        None, f"The report's title, of up to {LONGEST_TITLE} characters. No result depends on it."
    )
    seed: Whole = key(0, "A whole number from which every random choice follows.", ge=0)
    maps: Maps = key(
        [AUTO], "A list of maps. The first that fits is the main map; auto is for the model."
    )
    kernels: Distinct[Kernel] = key(
        ["linear", "rbf", "cosine", "vmf", "geodesic", "heat"],
        "A list of the kernels to compare.",
        min_length=1,
    )
    other_map_kernels: Annotated[list[Kernel], Field(min_length=1)] | None = key(
        None, "A list of the kernels to run under all but a data set's first map, or null for all."
    )
    baselines: Baselines = key(
        _USUAL_BASELINES,
        "A list of flat views for the linear and RBF kernels, and of other learners.",
    )
    paper_protocol: Times = key([], "A list of t*: one shared grid for heat and the parametrix.")
    only: list[str] = key([], "A list of the data sets to run; empty for all.")
    data_folder: str | None = key(None, "A folder in which to look before downloading a file.")
    results_here: bool = key(False, "Write to the working folder, and not to results/<study>.")
    model: bool | None = key(None, "Whether to save model.npz; null for wherever a study can.")
    theory: bool = key(False, "Whether the report has the chapter on the claims of the theory.")
    quick: bool = key(False, "Make only the model, its linear rival and its chapter.")
    datasets: Annotated[dict[str, DatasetEntry], BeforeValidator(_keys_as_text)] = Field(
        min_length=1, description="One entry per data set, with `loader` or `path`."
    )
    definiteness: DefinitenessSettings = DefinitenessSettings()
    svm: SvmSettings = SvmSettings()
    embedding: EmbeddingSettings = EmbeddingSettings()
    figures: FigureSettings = FigureSettings()

    @model_validator(mode="after")
    def _complete(self) -> Self:
        """Check the keys that refer to each other, and hand the study's settings down."""
        for name in self.other_map_kernels or []:
            _check_name("other_map_kernels", "kernel", name, self.kernels)
        inherited: dict[str, Any] = {"maps": self.maps, "baselines": self.baselines}
        inherited |= {"costs": self.svm.costs, "class_weight": self.svm.class_weight}
        inherited |= {"sphere": self.embedding.sphere}
        names = list(self.datasets)
        for position, (name, entry) in enumerate(self.datasets.items()):
            if not re.match(_NAME, name):
                raise InputError(f"At datasets: {name!r} is no name. Use letters, digits, _ and -.")
            if (other := entry.same_rows_as) is not None:
                place = f"datasets.{name}.same_rows_as"
                _check_name(place, "earlier data set", other, names[:position])
            unset = {k: v for k, v in inherited.items() if k not in entry.model_fields_set}
            self.datasets[name] = entry.model_copy(update=unset)
        if self.model is None:
            vars(self)["model"] = not self._obstacle_to_a_model()  # past the frozen fields
        self._keep_only()
        if self.model and (obstacle := self._obstacle_to_a_model()):
            raise InputError(obstacle)
        return self

    def _keep_only(self) -> None:
        """Drop the data sets that `only` leaves out, but for those whose rows the others use."""
        for name in self.only:
            _check_name("only", "data set", name, list(self.datasets))
        kept: set[str | None] = set(self.only or self.datasets)
        for name in reversed(list(self.datasets)):
            if name in kept:
                kept.add(self.datasets[name].same_rows_as)
            else:
                del self.datasets[name]

    def _obstacle_to_a_model(self) -> str | None:
        entry, *others = self.datasets.values()
        if others:
            return "`model` needs a study of one data set. Set it to false."
        if entry.reduce_to or self.svm.t_star:
            return "`model` does not go with `reduce_to` or `t_star`. Remove one."
        return None

    @property
    def folder(self) -> Path:
        """Where the results go, from the folder of the run."""
        return Path() if self.results_here else Path("results", self.study)

    def kernels_by_map(self, dataset: str) -> dict[str, list[str]]:
        """Return each view of a data set, its main map first, with the kernels that run on it."""
        entry = self.datasets[dataset]
        spherical = [name for name in self.kernels if KERNELS[name].on_sphere]
        flat = [name for name in self.kernels if name not in spherical]
        others = [name for name in spherical if name in (self.other_map_kernels or spherical)]
        views = dict.fromkeys(entry.compared_maps, others) | {entry.compared_maps[0]: spherical}
        return views | {map: flat for map in entry.baselines if flat and map in FLAT_MAPS}

    def auto_kernel(self, dataset: str) -> str | None:
        """Return the kernel for map="auto", or None if the data set's maps do not ask for that."""
        return (
            [*model_kernels(self.kernels), "heat"][0]
            if AUTO in self.datasets[dataset].maps
            else None
        )

    def embedding_of(self, dataset: str) -> EmbeddingSettings:
        return self.embedding.model_copy(update={"sphere": self.datasets[dataset].sphere})

    def learners(self, dataset: str) -> list[str]:
        """Return a data set's baselines that are no flat views; if quick, the linear ones."""
        allowed = QUICK_BASELINES if self.quick else BASELINES
        return [name for name in self.datasets[dataset].baselines if name in allowed]

    def as_written(self) -> dict[str, Any]:
        """Return every key as plain values. A data set has `loader` or `path`, as in a file."""
        written = self.model_dump()
        for entry in written["datasets"].values():
            del entry["path" if entry["loader"] else "loader"]
        return written


def _check_name(place: str, kind: str, name: str, valid: list[str]) -> None:
    with at(f"At {place}"):
        check_choice(kind, name, valid)


if __name__ == "__main__":
    print(json.dumps(Config.model_json_schema(), indent=1, ensure_ascii=False))
