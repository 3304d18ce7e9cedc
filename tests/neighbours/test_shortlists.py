import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from spherekernels.neighbours.shortlists import shortlists


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    seed=st.integers(0, 1000),
    size=st.integers(1, 120),
    levels=st.sampled_from([2, 5, 1000]),
    ends=st.sets(st.integers(121, 1500), min_size=1, max_size=8),
)
def test_a_shortlist_is_the_start_of_a_stable_sort_of_the_wanted_rows(seed, size, levels, ends):
    random, edges = np.random.default_rng(seed), np.array([0, *sorted(ends)])
    queries, rows = (random.integers(-1, levels, (M, 3)).astype(np.float32) for M in (9, max(ends)))
    is_wanted = random.random((len(ends), 9)) < 0.7
    is_wanted[0] = is_wanted[:, 0] = True
    spans = np.column_stack([edges[:-1], edges[1:]])
    places, limits = shortlists(queries, rows, spans, is_wanted, size)
    is_seen = np.repeat(is_wanted, np.diff(edges), axis=0).T
    products = np.where(is_seen, (queries @ rows.T).clip(0), np.inf)
    np.testing.assert_array_equal(places, np.sort(products.argsort(kind="stable")[:, :size]))
    last, first_left_out = np.sort(products)[:, size - 1 : size + 1].T
    assert (last <= limits).all()
    assert (limits <= first_left_out).all()
