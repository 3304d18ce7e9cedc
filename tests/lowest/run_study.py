"""`make test-lowest`: a small study and its predictions, in the environment of this Python."""

import os
import re
import subprocess
import sys
import tempfile
from importlib.metadata import PackageNotFoundError, requires, version
from pathlib import Path

import pandas as pd
from sklearn.datasets import load_digits

PROGRAM = Path(sys.executable).with_name("spherekernels")


def print_versions():
    for requirement in dict.fromkeys(line.split(";")[0] for line in requires("spherekernels")):
        try:
            print(f"{requirement:42} {version(re.match(r'[^<>=[ ]+', requirement)[0])}")
        except PackageNotFoundError:
            continue  # of an extra that is not for users


def main(folder):
    digits = load_digits(n_class=3, as_frame=True).frame.rename_axis("id")
    digits[:60].to_csv(folder / "counts.csv")
    digits[60:100].drop(columns="target").to_csv(folder / "new.csv")
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    for command in (
        "run counts.csv --label target --folds 3 --out study",
        "predict study/model.npz new.csv --out predictions.csv",
    ):
        if subprocess.run([PROGRAM, *command.split()], cwd=folder, env=environment).returncode:
            logs = sorted(folder.glob("study/logs/**/*.*"), key=lambda log: log.stat().st_mtime)
            sys.exit("\n".join(log.read_text()[-3000:] for log in logs[-5:] if log.is_file()))
    predicted = pd.read_csv(folder / "predictions.csv").predicted
    right = (predicted.to_numpy() == digits.target[60:100].to_numpy()).sum()
    print(f"{right} of 40 new digits are right.")
    return 0 if right >= 36 else 1


if __name__ == "__main__":
    print_versions()
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(scratch)))
