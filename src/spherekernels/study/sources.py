"""The part of a config that says where a data set comes from. Reading depends on no other."""

from collections.abc import Callable
from typing import Annotated, Self

from pydantic import Field, model_validator

from spherekernels.base.errors import InputError
from spherekernels.base.settings import Settings, Whole, key
from spherekernels.read.options import ReadOptions


class Download(Settings):
    url: str = Field(pattern="^https?://", description="An http or https address.")
    sha256: str = Field(pattern="^[0-9a-f]{64}$", description="64 hexadecimal digits, lower case.")


class Source(ReadOptions):
    """Where a data set's rows come from, and which of them a study uses."""

    loader: str | None = key(None, "The name of a built-in data set.")
    path: Annotated[list[str], Field(min_length=1)] | str | None = key(
        None, "A data file, or a list of files to stack."
    )
    downloads: dict[Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$")], Download] = key(
        {}, "For each plain file name that `path` or `labels` uses, its `url` and `sha256`."
    )
    same_rows_as: str | None = key(None, "An earlier data set, whose rows and folds this takes.")
    reduce_to: Whole | None = key(None, "Keep this many principal components, at least 2.", ge=2)
    max_rows: Whole | None = key(None, "Use a stratified sample of this many rows.", ge=10)

    @property
    def paths(self) -> list[str]:
        return [self.path] if isinstance(self.path, str) else self.path or []

    def with_paths(self, change: Callable[[str], object]) -> Self:
        """Return a copy in which `change` has rewritten the path of each file."""
        given = {k: v for k in ("path", "labels", "features_of") if (v := getattr(self, k))}
        return self.model_copy(
            update={
                k: str(change(v)) if isinstance(v, str) else [str(change(one)) for one in v]
                for k, v in given.items()
            }
        )

    @model_validator(mode="after")
    def _check_origin(self) -> Self:
        if (self.loader is None) == (self.path is None):
            raise InputError("Give either `loader` or `path`, and not both.")
        for name, option in ReadOptions.model_fields.items() if self.loader else ():
            if getattr(self, name) != option.default:
                raise InputError(f"`{name}` is for reading a file; remove it.")
        return self
