from hypothesis import given, settings
from hypothesis import strategies as st

from spherekernels.base.files import guard
from spherekernels.study.tables import Table, read_table

TEXT = st.text("'=+-@ ,\"\n\t01.eNAé", max_size=5)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(TEXT, min_size=1, max_size=6))
def test_any_text_comes_back_unchanged(tmp_path_factory, ids):
    path = tmp_path_factory.getbasetemp() / "coordinates.csv"
    Table("coordinates", "id x").write(path, {"id": ids, "x": 1.0})
    assert list(read_table(path).id) == ids


def test_formulas_are_guarded_and_signed_numbers_are_not():
    assert [guard(text) for text in ("=1+1", "@a", "-a", "+1+1")] == [
        "'=1+1",
        "'@a",
        "'-a",
        "'+1+1",
    ]
    assert [guard(text) for text in ("-1", "+1.5", "a=b")] == ["-1", "+1.5", "a=b"]
