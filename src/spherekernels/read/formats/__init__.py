"""From a file's bytes to a `Table`, in which no column has a role yet."""
