"""How jobs run: the runner, logs, digests, locks, the files between jobs, and provenance."""
