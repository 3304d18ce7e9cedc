import importlib.util
import os
import sys

# A conda environment holds the libraries alone. The package is the one that planned the jobs.
source = importlib.util.spec_from_file_location(
    "spherekernels", os.environ["SPHEREKERNELS_PACKAGE"]
)
sys.modules[source.name] = importlib.util.module_from_spec(source)
source.loader.exec_module(sys.modules[source.name])
sys.exit(importlib.import_module("spherekernels.pipeline.workers").run_job(snakemake))
