import subprocess
import sys

import pytest

from spherekernels.base.errors import InputError
from spherekernels.study.config import Config
from spherekernels.study.config_file import MOST_BYTES, MOST_LEVELS, MOST_VALUES, read_config_file


def chain(link, length):
    """Return keys of which each is made from the one before, which `link` calls @."""
    lines = (f"k{k + 1}: &k{k + 1} {link.replace('@', f'*k{k}')}\n" for k in range(length))
    return "k0: &k0 {a: 1}\n" + "".join(lines)


FAULTS = {
    "doubling lists": (chain("[@, @, @, @]", 30), "line 8: with its aliases written out"),
    "doubling merges": (chain("{<<: [@, @, @, @]}", 30), "with its aliases written out"),
    "long text, often": (f"a: &a {'x' * 9000}\nb: [{'*a, ' * 60}]", "line 2: with its aliases"),
    "deep by aliases": (chain("[@]", 40), "line 19: it is nested"),
    "deep brackets": ("a: " + "{b: " * 5000, "line 1: it is nested"),
    "deep indents": ("".join(" " * k + "a:\n" for k in range(500)), "line 20: it is nested"),
    "own alias": ("a: &x [1, {b: *x}]", "line 1: this alias stands inside"),
    "unknown alias": ("a: *x", "line 1: found undefined alias"),
    "many values": (f"a: [{'1,' * MOST_VALUES}]", "over 20,000 values"),
    "large": ("#" * MOST_BYTES + "\na: 1", "over 500,000 bytes"),
    "long value": ("a: " + "1:" * 6000 + "1", "line 1: a value has over"),
    "no date": ("seed: 1\nstudy: 2025-02-30", "line 2: '2025-02-30' is no valid date.*quotes"),
    "no number": ("seed: " + "9" * 5000, "line 1: '9+' is no valid int"),
    "wrong tag": ("a: !!bool perhaps", "line 1: 'perhaps' is no valid bool"),
    "no mapping": ("a: !!map text", "line 1: expected a mapping"),
    "two documents": ("a: 1\n---\nb: 2", "line 2: a second document"),
    "no text": ("a: \0", "no text"),
    "no letter": (r'a: "\U99999999"', "no text"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_config_past_a_limit_gets_one_line(tmp_path, fault):
    text, expected = FAULTS[fault]
    (tmp_path / "my.yaml").write_text(text)
    with pytest.raises(InputError, match=f"my.yaml.*{expected}") as caught:
        read_config_file(tmp_path / "my.yaml")
    assert "\n" not in str(caught.value)


def test_aliases_and_merges_within_the_limits_are_written_out(tmp_path):
    deepest = "[" * (MOST_LEVELS - 1) + "]" * (MOST_LEVELS - 1)
    (tmp_path / "my.yaml").write_text(f"z: {deepest}\na: &a {{x: [1]}}\nb: [[{{<<: *a, y: 2}}]]")
    assert read_config_file(tmp_path / "my.yaml")["b"] == [[{"x": [1], "y": 2}]]


def test_the_command_refuses_a_config_before_it_loads_a_heavy_library(tmp_path):
    (tmp_path / "my.yml").write_text(FAULTS["doubling lists"][0])
    code = "import sys; from spherekernels.cli import main\n"
    code += "print(main(['run', 'my.yml']), 'numpy' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True)
    assert (done.stdout.split(), len(done.stderr.splitlines())) == ([b"1", b"False"], 1)


@pytest.mark.parametrize("order", [1, -1])
def test_a_model_is_held_to_the_data_set_that_only_keeps(order):
    entries = [("whole", {"loader": "digits"}), ("reduced", {"loader": "digits", "reduce_to": 3})]
    given = {"study": "a", "model": True, "datasets": dict(entries[::order])}
    assert list(Config.checked(given | {"only": ["whole"]}).datasets) == ["whole"]
    with pytest.raises(InputError, match="reduce_to"):
        Config.checked(given | {"only": ["reduced"]})
