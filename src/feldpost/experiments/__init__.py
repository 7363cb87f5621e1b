"""Splits, scores, feature combinations, the search and the papers' tables."""
