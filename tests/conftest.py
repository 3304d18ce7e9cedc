"""The order of the test files. Two workers take them in turn, so the longest must start first."""

LONGEST = [
    "test_whole_run.py",
    "test_manual.py",
    "test_commands.py",
    "test_among_workflows.py",
    "test_cluster.py",
    "test_studies.py",
    "test_faults.py",
    "test_mistakes.py",
]


def pytest_collection_modifyitems(items):
    places = {name: place for place, name in enumerate(LONGEST)}
    items.sort(key=lambda item: places.get(item.path.name, len(places)))
