import json
import re

import pytest
import yaml

from spherekernels.base.errors import InputError
from spherekernels.cli.arguments import build_parser
from spherekernels.cli.new_study import write_config
from spherekernels.read.options import ReadOptions
from spherekernels.study.config import Config
from spherekernels.study.config_file import read_config_file
from studies import ROOT, resolved, signed_table

SCHEMA = ROOT / "workflow/schemas/config.schema.json"


def resolve(text):
    given = {"study": "s", "datasets": {"d": {"loader": "digits"}}} | yaml.safe_load(text)
    return resolved(given)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("sed: 1", "'sed' at the top level.*'seed'"),
        ("svm: {fold: 3}", "'fold' at svm.*'folds'"),
        ("svm: {folds: 2}", "svm.folds.*at least 3"),
        ("svm: {costs: [0]}", "svm.costs.0.*above 0"),
        ("svm: {costs: [.nan]}", "svm.costs.0"),
        ("svm: {metric: acuracy}", "svm.metric.*'accuracy'"),
        ("kernels: [vMF]", "kernels.*'vMF'.*'vmf'"),
        ("maps: [sqr]", "maps.*'sqrt'"),
        ("datasets: {d: {loader: digit}}", "datasets.d.loader.*'digits'"),
        ("datasets: {d: {lodaer: digits}}", "'lodaer' at datasets.d.*'loader'"),
        ("datasets: {d: {}}", "datasets.d.*`loader` or `path`"),
        ("datasets: {d: {path: gone.csv}}", "datasets.d.*'gone.csv'"),
        ("datasets: {a/b: {loader: digits}}", "'a/b'.*letters"),
    ],
)
def test_a_mistake_is_named_with_its_file_place_and_cure(text, expected):
    with pytest.raises(InputError, match=f"^my.yaml: .*{expected}"):
        resolve(text)


def test_numbers_that_yaml_takes_for_text_are_numbers():
    svm = resolve("svm: {costs: [1e-3, 1e3], folds: 4.0}")["svm"]
    assert svm["costs"] == [0.001, 1000]
    assert isinstance(svm["folds"], int)


def test_a_resolved_config_resolves_to_itself():
    config = resolve("{}")
    assert config["svm"]["folds"] == 5
    assert resolved(config) == config


def test_a_config_without_settings_has_the_defaults_of_the_command(tmp_path):
    signed_table().to_csv(data := tmp_path / "a.csv", index=False)
    arguments = build_parser().parse_args(["run", str(data), "--out", str(tmp_path / "out")])
    of_command = read_config_file(write_config(arguments))
    bare = resolved({"study": "study", "datasets": {"data": {"path": str(data)}}})
    own = dict.fromkeys(["datasets", "title", "results_here"])
    assert of_command | own == bare | own
    assert (bare["maps"], bare["model"], "forest" in bare["baselines"]) == (["auto"], True, True)


def keys_of(schema):
    return [key for part in (schema, *schema["$defs"].values()) for key in part["properties"]]


def test_the_schema_is_the_one_that_the_config_generates():
    stored = json.loads(SCHEMA.read_text())
    assert stored == Config.model_json_schema(), "Run: make schema"


def test_the_manual_names_every_key():
    pages = ("config/README.md", "docs/reference/data.md")
    manual = "".join((ROOT / page).read_text() for page in pages)
    manual = manual.replace("`--", "`").replace("-", "_")
    named = set(re.findall(r"\w+", " ".join(re.findall("`([^`\n]*)`", manual))))
    assert set(keys_of(json.loads(SCHEMA.read_text()))) <= named


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("seed: 1\nstudy: a\nseed: 2", "line 3.*'seed' is there twice"),
        ("svm:\n  folds: 3\n repeats: 1", "line 3.*indents"),
        ("", "holds no keys"),
    ],
)
def test_a_fault_in_the_file_is_named_with_its_line(tmp_path, text, expected):
    (tmp_path / "my.yaml").write_text(text)
    with pytest.raises(InputError, match=f"my.yaml.*{expected}"):
        read_config_file(tmp_path / "my.yaml")


def test_the_config_has_every_option_of_the_reader_with_its_default():
    entry = resolve("{}")["datasets"]["d"]
    defaults = ReadOptions().model_dump()
    assert {name: entry[name] for name in defaults} == defaults
