"""Populations, and the samples that runs draw from them."""
