"""Trimtab beside its peers. Run `python -m benchmarks [TOPIC ...]`."""
