"""Merker and Schuldt's decompositions of the error, and their two examples."""
