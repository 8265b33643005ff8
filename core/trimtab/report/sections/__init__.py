"""The parts of a report on a run."""
