"""Functions from saved statistics to figures. They compute no statistics."""
