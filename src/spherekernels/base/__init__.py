"""What every floor stands on: arrays, errors, limits, files, seeds, threads and compiled loops."""
