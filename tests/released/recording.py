"""Record what users have from a release, so that later releases can be held to it.

Run it once, with the released code: python tests/released/recording.py NEW_FOLDER
"""

import inspect
import json
import pickle
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from scipy import sparse
from scipy.spatial.distance import cdist

import spherekernels as sk
from spherekernels.cli import main
from spherekernels.cli.arguments import build_parser

ROOT = Path(sk.__file__).parents[2]
SMALL = {"width_steps": [-1, 1], "costs": [1, 10]}
METHODS = "predict decision_function transform predict_proba familiarity predict_interval"
STORED = "embedding_ kl_divergence_ best_score_ X y ids notes min_eigenvalue weights"


def signatures():
    """Each public function, class and method, as a list of [name, kind, default]."""
    found = {}
    for name in sk.__all__:
        found[name] = public = getattr(sk, name)
        if inspect.isclass(public):
            found |= {
                f"{name}.{key}": member
                for key, member in inspect.getmembers(public, inspect.isroutine)
                if (key == "__call__" or not key.startswith("_"))
                and member.__module__.startswith("spherekernels")
                and not key.endswith("_request")
            }
    return {
        name: [
            [p.name, p.kind.name, None if p.default is p.empty else repr(p.default)]
            for p in inspect.signature(routine).parameters.values()
        ]
        for name, routine in found.items()
    }


def flags():
    """For each command, its flags with the kind of action and the choices."""
    (commands,) = (action for action in build_parser()._actions if action.dest == "command")
    return {
        command: {
            flag: [type(action).__name__, list(action.choices or [])]
            for action in parser._actions
            for flag in action.option_strings or [action.dest]
        }
        for command, parser in commands.choices.items()
    }


def counts(rows, seed):
    rng = np.random.default_rng(seed)
    y = np.arange(rows) % 3
    return rng.poisson(1 + 3 * np.eye(3)[y].repeat(3, axis=1)) + np.eye(9)[y], y


def _files(rows, seed):
    """For each kind of model: a file's name and text, and its entry in a config."""
    (X, y), rng = counts(rows, seed), np.random.default_rng(seed)
    names = {"id": [f"s{k}" for k in range(rows)], "class": np.array(["a", "b", "c"])[y]}
    words = np.array(["gut", "skin", "oral", "soil", "sea", "lake", "leaf", "root", "café"])
    text = [" ".join(np.repeat(words, row.astype(int))) for row in X]
    steps = 0.02 * (np.sin(np.outer(y + 1, np.arange(12))) + rng.normal(size=(rows, 12)))
    days = pd.date_range("2024-01-01", periods=12).strftime("%Y-%m-%d")
    places = {
        "lat": 30 * y - 30 + 12 * rng.normal(size=rows),
        "lon": 60 * y + 30 * rng.normal(size=rows),
    }

    def table(columns):
        return pd.DataFrame(names | columns).to_csv(index=False, float_format="%.5g")

    dense = table({f"taxon {j}": X[:, j] for j in range(9)})
    return {
        "dense": ("dense.csv", dense, {"maps": ["sqrt"]}),
        "documents": (
            "documents.txt",
            "".join(f"{label}\t{line}\n" for label, line in zip(names["class"], text, strict=True)),
            {"maps": ["log1p+idf+l2"]},
        ),
        "returns": (
            "returns.csv",
            table(dict(zip(days, 50 * np.exp(steps.cumsum(axis=1)).T, strict=True))),
            {"maps": ["correlation"], "returns": True, "clip": 0.04},
        ),
        "degrees": (
            "degrees.csv",
            table(places),
            {"maps": ["l2"], "latitude": "lat", "longitude": "lon"},
        ),
        "landmarks": ("landmarks.csv", dense, {"maps": ["l2"]}),
        "auto": ("auto.csv", dense, {"maps": ["auto"]}),
        "blend": ("blend.csv", dense, {"maps": ["blend"]}),
        "zscore": ("zscore.csv", dense, {"maps": ["zscore"]}),
        "matern": ("matern.csv", dense, {"maps": ["log_share"]}),
        "ridge": ("ridge.csv", dense, {"maps": ["auto"], "target": "taxon 0"}),
        "ridge_landmarks": ("ridge_landmarks.csv", dense, {"maps": ["l2"], "target": "taxon 0"}),
        "ridge_degrees": (
            "ridge_degrees.csv",
            table(places | {"rain": X[:, 0]}),
            {"maps": ["l2"], "latitude": "lat", "longitude": "lon", "target": "rain"},
        ),
    }


def record_models(folder, scratch):
    """A study's model of each kind, new rows for it, and what `predict` made of them."""
    for kind, (name, text, entry) in _files(45, 0).items():
        (work := scratch / kind).mkdir()
        (work / name).write_text(text, encoding="utf-8")
        config = {
            "study": kind,
            "results_here": True,
            "model": True,
            "kernels": [{"documents": "vmf", "matern": "matern"}.get(kind, "heat")],
            "datasets": {"data": {"path": name, **entry}},
            "svm": SMALL | {"repeats": 1, "approximate": kind.endswith("landmarks")},
        }
        config["svm"] |= {"landmarks": 12, "model_landmarks": 20}
        (work / "config.yaml").write_text(yaml.safe_dump(config))
        assert main(["run", str(work / "config.yaml"), "--quick"]) == 0
        model, new = folder / f"{kind}.npz", folder / name
        shutil.copy(work / "model.npz", model)
        new.write_text(_files(12, 1)[kind][1], encoding="utf-8")
        assert main(["predict", str(model), str(new), "--out", f"{folder}/{kind}-answers.csv"]) == 0


def answers(name, thing, keys=None):
    """What a pickled object says about fixed new rows, as arrays; with `keys`, those alone."""
    new = counts(12, 1)[0]
    if name == "tsne_precomputed":
        new = cdist(new, counts(45, 0)[0])
    found = {
        key: getattr(thing, key)(new)
        for key in METHODS.split()
        if hasattr(thing, key) and (keys is None or key in keys)
    }
    found |= {"scores": thing.scores.score.to_numpy()} if name == "comparison" else {}
    found |= {"gram": thing(new)} if callable(thing) else {}
    return found | {key: getattr(thing, key) for key in STORED.split() if hasattr(thing, key)}


def record_pickles(folder, table):
    X, y = counts(45, 0)
    quick = {"perplexity": 8, "max_iter": 100}
    things = {
        "svc": sk.SphereSVC(map="sqrt", **SMALL).fit(X, y),
        "svc_idf": sk.SphereSVC(counts="log1p", idf=True, **SMALL).fit(sparse.csr_array(X), y),
        "svc_landmarks": sk.SphereSVC(approximate=True, landmarks=20, **SMALL).fit(X, y > 0),
        "svc_unfitted": sk.SphereSVC("vmf", cv=3),
        "tsne": sk.TSNE(**quick).fit(X),
        "tsne_sparse": sk.TSNE(**quick).fit(sparse.csr_array(X)),
        "tsne_heat": sk.TSNE(kernel=sk.Heat(0.1), **quick).fit(X),
        "tsne_precomputed": sk.TSNE(metric="precomputed", **quick).fit(cdist(X, X)),
        "sne": sk.SNE(**quick).fit(X),
        "svc_auto": sk.SphereSVC(map="auto", **SMALL).fit(X, y),
        "ridge": sk.SphereRidge(map="auto").fit(X, X[:, 0] - y),
        "tsne_sphere": sk.TSNE(space="sphere", **quick).fit(X),
        "sne_sphere": sk.SNE(space="sphere", **quick).fit(X),
        "normalizer_blend": sk.SphereNormalizer("blend").fit(X),
        "matern": sk.Matern(2.5, 0.3),
        "heat_bounded": sk.Heat(0.1, t_bounds=(0.01, 1)),
        "comparison": sk.compare(X, y, ["sqrt vmf", "logistic"], repeats=1),
        "normalizer": sk.SphereNormalizer("l2", counts="log1p", idf=True).fit(X),
        "heat": sk.Heat(0.1),
        "vmf": sk.VonMisesFisher(3.0),
        "geodesic": sk.GeodesicGaussian(2.0),
        "parametrix": sk.Parametrix(0.1, 1),
        "cosine": sk.Cosine(),
        "dataset": sk.read_dataset(table),
        "definiteness": sk.check_definiteness(sk.GeodesicGaussian(0.1)(X)),
        "counterexample": sk.geodesic_counterexample(1.0),
    }
    arrays = {}
    for name, thing in things.items():
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(thing))
        if name != "svc_unfitted":
            arrays |= {f"{name}.{key}": value for key, value in answers(name, thing).items()}
    np.savez_compressed(folder / "answers.npz", **arrays)


def record_interface(path, scratch):
    """Signatures and flags, and of one whole study its resolved config, files and columns."""
    (scratch / "dense.csv").write_text(_files(45, 0)["dense"][1])
    study = scratch / "study"
    assert main(["run", str(scratch / "dense.csv"), "--out", str(study)]) == 0
    config = json.loads((study / "provenance.json").read_text())["config"]
    config["datasets"]["data"]["path"] = "dense.csv"
    written = (study / "config.yaml").read_text().replace(f"{scratch.resolve()}/", "models/")
    path.with_name("config.yaml").write_text(written)
    tables = [*(ROOT / "results/published/tables").iterdir(), *(study / "tables").iterdir()]
    interface = {
        "signatures": signatures(),
        "flags": flags(),
        "config": config,
        "files": sorted(
            str(file.relative_to(study))
            for pattern in ("*.*", "tables/*", "latex/*", "lists/*")
            for file in study.glob(pattern)
            if file.is_file()
        ),
        "columns": {
            table.name.partition(".")[0]: list(pd.read_csv(table, nrows=0))
            for table in sorted(tables)
        },
    }
    lines = [
        f' "{part}": '
        + (
            "{\n" + ",\n".join(f'  "{k}": {json.dumps(v)}' for k, v in content.items()) + "\n }"
            if isinstance(content, dict)
            else json.dumps(content)
        )
        for part, content in interface.items()
    ]
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    target = Path(sys.argv[1]).resolve()
    for part in ("models", "pickles"):
        (target / part).mkdir(parents=True)  # a release is recorded once
    with tempfile.TemporaryDirectory() as temporary:
        record_models(target / "models", Path(temporary))
        record_pickles(target / "pickles", target / "models/dense.csv")
        record_interface(target / "interface.json", Path(temporary))
