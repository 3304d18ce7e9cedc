# Run `micromamba create -f environment.yml` in this folder. It installs what `make` does: the locked
# builds, from which the published tables come.
name: spherekernels
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - --requirement requirements.lock
      - --editable .
