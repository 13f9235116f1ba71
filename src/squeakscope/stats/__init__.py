"""Summaries and statistical tests, as pure functions on tables."""
