"""Read a config's YAML within limits. This loads no heavy library, so a refusal comes at once."""

from pathlib import Path
from typing import Any

import yaml

from spherekernels.base.errors import InputError

MOST_BYTES = 500_000  # on disk, and again with every alias written out
MOST_VALUES = 20_000  # keys, values, lists and mappings, with every alias written out
MOST_LEVELS = 20
LONGEST_VALUE = 10_000


class _Refusal(yaml.MarkedYAMLError):
    """A fault whose `problem` names its own cure."""


class _StrictLoader(yaml.SafeLoader):
    """A loader that measures each part as it is parsed, before anything is built from it."""

    def __init__(self, stream: bytes) -> None:
        super().__init__(stream)
        # The length and the level of each value so far, with the aliases written out.
        self._values: list[tuple[int, int]] = []
        self._anchored: dict[str, list[tuple[int, int]]] = {}
        self._characters = self._level = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        event, first = self.peek_event(), len(self._values)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor in self.anchors and event.anchor not in self._anchored:
                raise _refusal(event, "this alias stands inside what it names. Remove it")
            for length, level in self._anchored.get(event.anchor, []):
                self._count(event, length, self._level + level)
            return super().compose_node(parent, index)
        self._count(event, len(getattr(event, "value", "")), self._level + 1)
        self._level += 1
        node = super().compose_node(parent, index)
        self._level -= 1
        if event.anchor:
            own = self._values[first:]
            self._anchored[event.anchor] = [(length, level - self._level) for length, level in own]
        return node

    def _count(self, event: Any, length: int, level: int) -> None:
        self._values.append((length, level))
        self._characters += length
        if length > LONGEST_VALUE:
            raise _refusal(event, f"a value has over {LONGEST_VALUE:,} characters. Shorten it")
        if level > MOST_LEVELS:
            raise _refusal(event, f"it is nested over {MOST_LEVELS} levels deep. Flatten it")
        if len(self._values) > MOST_VALUES or self._characters > MOST_BYTES:
            raise _refusal(
                event,
                f"with its aliases written out, it has over {MOST_VALUES:,} values or "
                f"{MOST_BYTES:,} characters. Use fewer aliases, or shorter lists",
            )

    def construct_object(self, node: Any, deep: bool = False) -> Any:
        try:
            return super().construct_object(node, deep)
        except (ValueError, LookupError, AttributeError, OverflowError):  # as from 2026-13-45
            kind = node.tag.rpartition(":")[2].replace("timestamp", "date")
            problem = (
                f"{str(node.value)[:40]!r} is no valid {kind}. If it is text, put it in quotes"
            )
            raise _refusal(node, problem) from None

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value if isinstance(node, yaml.MappingNode) else ():
            if str(key.value) in seen:
                problem = f"the key {key.value!r} is there twice, so one of them would be lost"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def _refusal(place: Any, problem: str) -> _Refusal:
    return _Refusal(problem=problem, problem_mark=place.start_mark)


def read_config_file(path: str | Path) -> dict[str, Any]:
    """Return a file's keys. Snakemake's own reader names no line, and lets a repeated key pass."""
    try:
        with Path(path).open("rb") as file:
            text = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read the config {path}: {error.strerror}.") from None
    if len(text) > MOST_BYTES:
        raise InputError(
            f"{path} has over {MOST_BYTES:,} bytes, the limit for a config. Check that it is the "
            "right file, or split the study."
        )
    try:
        config = yaml.load(text, _StrictLoader)
    except yaml.MarkedYAMLError as error:
        place = f"{path}, line {error.problem_mark.line + 1}" if error.problem_mark else path
        if str(error.problem).startswith("but found another document"):
            raise InputError(f"{place}: a second document starts here. Remove the ---.") from None
        cure = " Check the keys there and their indents, which must be spaces."
        raise InputError(
            f"{place}: {error.problem}.{'' if isinstance(error, _Refusal) else cure}"
        ) from None
    except (yaml.YAMLError, ValueError, OverflowError):  # the latter from an escape like \U99999999
        raise InputError(f"{path} holds what is no text. Save it as plain UTF-8.") from None
    if not isinstance(config, dict):
        raise InputError(f"{path} holds no keys. A config needs `study` and `datasets`.")
    return config
