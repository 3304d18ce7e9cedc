"""The searches for each row's nearest neighbours."""
