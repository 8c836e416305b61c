"""Scores the taxiway pipeline on rendered airfields."""
