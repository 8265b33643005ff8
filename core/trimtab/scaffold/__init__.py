"""Writes a new plugin from templates."""

from trimtab.scaffold.writing import write_plugin

__all__ = ["write_plugin"]
