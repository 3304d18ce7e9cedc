"""From a `Table` to `Samples`: which columns are ids, facts and features."""
