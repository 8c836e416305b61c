"""Scores the lane pipeline on rendered drives: metres, ids, paint, calibration and warnings."""
