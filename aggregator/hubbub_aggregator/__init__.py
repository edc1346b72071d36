"""Folds reports into counters, and estimates from them."""
