"""From users' files to rows and facts. It knows nothing of a study.

`reader` gives a `Dataset`, and `new_rows` gives rows for a fitted model. Both go through:

1. `formats`: from bytes to a `Table`, in which no column has a role yet.
2. `tables`: which side holds the samples, and which columns are ids, facts and features. The result
   is `Samples`. A known count tool is one line of `layouts`. `tables` knows no format.
3. `labels`, `dates`, `recipe` and `cleaning`: the label file, the transform, and what is dropped.
"""
