"""The reader's options. The flags and the config's keys are made from these fields."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, create_model, model_validator

from spherekernels.base.errors import InputError
from spherekernels.base.settings import Number, Settings, Text, Whole, key

DEFAULT_LABEL = "class"
USUAL_ENCODER = "Xenova/all-MiniLM-L6-v2"
NO_GROUP = "none"  # as the group: there is none, and a study is not to look for one
Format = Literal[
    "table",
    "documents",
    "xlsx",
    "parquet",
    "npy",
    "npz",
    "mtx",
    "svmlight",
    "h5ad",
    "10x",
    "biom",
    "jsonl",
]
Names = Annotated[list[str], BeforeValidator(lambda v: [v] if isinstance(v, str) else v or [])]
Terms = Annotated[
    list[str], BeforeValidator(lambda v: [*map(str, v if isinstance(v, list | tuple) else [v])])
]

# Python allows no attribute of this name in the body of a class.
_CLASS: dict[str, Any] = {"class": (Terms, key([], "Classes to keep; the others are dropped."))}
_WithClass: Any = create_model("_WithClass", __base__=Settings, **_CLASS)


class ReadOptions(_WithClass, Settings):
    """How to read a file, and what to drop from it. None leaves a choice to the reader."""

    label: str | None = key(DEFAULT_LABEL, "The column that holds each sample's class.")
    target: str | None = key(None, "In place of the label, a column of numbers to predict.")
    labels: Text | None = key(None, "A second file that holds the labels, matched by id.")
    id: str | None = key(None, "The column that names the samples.")
    group: str | None = key(None, "A column whose equal values share a fold, or none.")
    split: str | None = key(None, "A column of 'train' and 'test' that fixes the split.")
    cohort: str | None = key(None, "A column of laboratories or studies, each held out in turn.")
    covariate: Names = key([], "Columns such as age, to see what the data add to them.")
    consequence: Names = key([], "Columns that follow from the label, and so are no confounders.")
    ignore: Names = key([], "Columns to leave out.")
    keep: Names = key([], "Features that the reader would leave out, such as ids or an age.")
    missing: Terms = key([], "Labels or numbers that stand for a missing value.")
    not_missing: Terms = key([], "Labels or numbers that do not, such as a class named unknown.")
    feature_type: Names = key([], "Types or ranks of features, in place of genes or species.")
    header: bool | None = key(None, "Whether a table's first line names its columns.")
    samples_in: Literal["rows", "columns"] | None = key(None, "Where the samples are.")
    latitude: str | None = key(None, "The column of latitudes in degrees, for points on S².")
    longitude: str | None = key(None, "The column of longitudes in degrees.")
    returns: bool = key(False, "Turn each sample's prices into log returns.")
    clip: Number | None = key(None, "Cut log returns off at plus and minus this size.", gt=0)
    encoder: Text | None = key(None, "A hub's model or a folder, to turn texts into vectors.")
    features_of: Text | None = key(None, "Keep only the features that this file has too.")
    min_rows: Whole | None = key(None, "Drop columns that are non-zero in fewer samples.", ge=1)
    max_columns: Whole | None = key(None, "Keep this many columns, by their totals.", ge=1)
    least_share: Number | None = key(
        None, "Set cells under this share of their row's total to zero.", gt=0, lt=1
    )
    drop_constant: bool = key(False, "Drop columns that are the same in all samples.")
    drop_missing: bool = key(False, "Drop samples with a missing cell.")
    drop_zero_rows: bool = key(False, "Drop samples that are all zero, as empty documents are.")
    drop_duplicates: bool = key(False, "Drop samples whose numbers repeat an earlier sample's.")
    min_class_size: Whole | None = key(None, "Drop classes with fewer samples.", ge=1)
    format: Format | None = key(None, "The file's format, if its name does not tell.")
    sheet: str | None = key(None, "The sheet of an xlsx file.")
    layer: str | None = key(None, "Which of a file's matrices: raw, a layer, an obsm or a column.")
    decimal: Literal[".", ","] | None = key(None, "The decimal mark in a text table.")
    encoding: str | None = key(None, "A text file's encoding, such as cp1250.")

    @property
    def named(self) -> list[str]:
        """The columns that an option gives a role, or leaves out."""
        told = (*self.roles.values(), self.id, *self.covariate, *self.consequence, *self.ignore)
        return list(filter(None, told))

    @property
    def roles(self) -> dict[str, str]:
        """The columns of the label, the group, the split and the cohort, where they are named."""
        roles = ("label", "group", "split", "cohort")
        return {role: name for role in roles if (name := getattr(self, role)) is not None}

    @property
    def classes(self) -> list[str]:
        return list(getattr(self, "class"))

    @property
    def label_option(self) -> str:
        """The option to name in a cure. A target's column is found as a label's is."""
        return spell("label" if self.target is None else "target")

    @model_validator(mode="before")
    @classmethod
    def _target_replaces_label(cls, given: Any) -> Any:
        has_target = isinstance(given, dict) and given.get("target") is not None
        return {"label": None} | given if has_target else given

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        for one, other in (("label", "target"), ("cohort", "split"), ("returns", "latitude")):
            if getattr(self, one) and getattr(self, other):
                raise InputError(f"Give {spell(one)} or {spell(other)}, not both.")
        if self.target is not None and self.min_class_size is not None:
            raise InputError(f"A number has no classes, so leave out {spell('min_class_size')}.")
        if self.classes and (self.label is None or len(set(self.classes)) < 2):
            raise InputError(f"{spell('class')} needs a label, and two or more of its classes.")
        cuts = ("min_rows", "max_columns", "least_share", "features_of", "returns", "latitude")
        if self.encoder is not None and (given := [name for name in cuts if getattr(self, name)]):
            raise InputError(f"An encoder's vectors are used whole: remove {spell(given[0])}.")
        if (self.latitude is None) != (self.longitude is None):
            raise InputError(f"Give both {spell('latitude')} and {spell('longitude')}.")
        if self.clip is not None and not self.returns:
            raise InputError(f"{spell('clip')} cuts log returns, so it needs {spell('returns')}.")
        if self.least_share is not None and (self.returns or self.latitude is not None):
            raise InputError(f"Returns and places have no shares: remove {spell('least_share')}.")
        return self


def spell(name: str) -> str:
    """Return an option's name as a message gives it."""
    return f"--{name.replace('_', '-')} ({name} in a config)"


KEEP_CURE = f"{spell('keep')} brings one back."
