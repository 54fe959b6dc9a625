"""Intervals and tests that know nothing about double descent."""
