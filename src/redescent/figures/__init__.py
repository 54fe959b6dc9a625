"""Functions from saved statistics to figures. They compute no statistics.

What each figure shows is said by its caption, in analysis/catalogue.py.
"""
