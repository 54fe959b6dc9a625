"""The tables and side claims of Zaitsev's thesis."""
