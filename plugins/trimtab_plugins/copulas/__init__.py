"""Copulas: the dependence between columns, apart from their margins."""
