"""What all learners share: choosing a map, the fitted expansion, its file, and what it tells."""
