"""Clusters of rows that have no labels."""
