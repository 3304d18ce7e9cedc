"""Reading users' files. `reader` and `new_rows` are the two ways in.

A file goes through four stages:

1. `source` and `companions`: from a path to bytes and lines.
2. `formats`, which calls `delimited`, `sheets`, `records`, `matrices`, `single_cells` or
   `documents`: a `Table`, in which no column has a role yet. `header`, `cells` and
   `plain_numbers` serve `delimited`. `layouts` knows count tools, and `vectors` embeddings.
3. `table`, `samples`, `features` and `labels`: which side holds the samples, and which columns are
   ids, labels and features. The result is `Samples`.
4. `dates`, `cleaning` and `classes`: the recipe, what the options drop, and checks of the labels.

`names` has the matching of users' names and the notes, for all stages.
"""
