"""The base of all typed settings, and the message for a mistake in them."""

from collections.abc import Iterable
from os import PathLike, fspath
from typing import Annotated, Any, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from spherekernels.base.errors import InputError, check_choice, suggest

Item = TypeVar("Item")


def _as_number(value: Any) -> Any:
    """YAML takes 1e3 for text, and pydantic would take true for 1."""
    if isinstance(value, bool):
        raise InputError("Input should be a number")
    try:
        return float(value) if isinstance(value, str) and not value.isdecimal() else value
    except ValueError:
        return value


def _without_repeats(items: list[Any]) -> list[Any]:
    if len(set(items)) < len(items):
        raise InputError("An entry is there twice")
    return items


Whole = Annotated[int, BeforeValidator(_as_number)]
Number = Annotated[float, BeforeValidator(_as_number)]
Text = Annotated[str, BeforeValidator(lambda v: fspath(v) if isinstance(v, PathLike) else v)]
Distinct = Annotated[list[Item], AfterValidator(_without_repeats)]


def key(default: Any, description: str, **limits: Any) -> Any:
    """Declare a setting that has a default."""
    return Field(default, description=description, **limits)


def one_of(kind: str, names: Iterable[object]) -> AfterValidator:
    """A check that a name is among `names`, which suggests the nearest one if not."""

    def check(name: Any) -> Any:
        check_choice(kind, name, names)
        return name

    return AfterValidator(check)


class Settings(BaseModel):
    """Checked, complete and frozen. A field's description is the cure for a bad value."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        for name in given if isinstance(given, dict) else ():
            if name not in cls.model_fields:
                raise _UnknownKeyError(name, suggest(name, cls.model_fields))
        return given

    @classmethod
    def checked(cls, given: Any) -> Self:
        """Return the settings, or raise an `InputError` for the first mistake in `given`."""
        try:
            return cls.model_validate(given)
        except ValidationError as mistakes:
            raise InputError(_explain(mistakes.errors()[0], cls.model_json_schema())) from None


class _UnknownKeyError(ValueError):
    """Its arguments are the key and the cure."""


def _explain(error: Any, schema: dict[str, Any]) -> str:
    path, cure = _follow(error["loc"], schema)
    place, cause = ".".join(path) or "the top level", error.get("ctx", {}).get("error")
    if isinstance(cause, _UnknownKeyError):
        return f"Unknown key {cause.args[0]!r} at {place}. {cause.args[1]}"
    if error["type"] == "literal_error":
        choices = error["ctx"]["expected"].replace(" or ", ", ").replace("'", "").split(", ")
        return f"Unknown value {error['input']!r} at {place}. {suggest(error['input'], choices)}"
    if cause is None:
        given = "" if error["type"] == "missing" else f", but is {error['input']!r:.80}"
        return f"At {place}: {error['msg']}{given}. {cure}"
    whole = str(cause) if str(cause).endswith((".", "?")) else f"{cause}. {cure}"
    return f"At {place}: {whole}" if path else whole


def _follow(location: tuple[Any, ...], schema: dict[str, Any]) -> tuple[list[str], str]:
    """Return the keys in pydantic's location of an error, and the last description on the way."""
    path, cure, part = [], "", schema
    for step in location:
        part = next(iter(part.get("anyOf", [])), part)
        part = schema.get("$defs", {}).get(part.get("$ref", "").rpartition("/")[2], part)
        inner = part.get("items") or part.get("additionalProperties")
        if not (part := part.get("properties", {}).get(step, inner)):
            break  # the rest names a branch of a union
        path.append(str(step))
        cure = part.get("description", cure)
    return path, cure
