"""Facts, plans, targets, metrics and intervals. The estimators and the studies share them."""
