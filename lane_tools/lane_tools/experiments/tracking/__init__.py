"""Scores the lane pipeline on rendered drives: metres, ids, paint, calibration, motion and warnings."""

from typing import Literal

Kind = Literal[
    "centred",
    "drift",
    "lane_change",
    "calibration",
    "hairpin",
    "scale",
    "exit",
    "bounce",
    "knock",
    "parked",
    "seams",
    "hills",
    "traffic",
]
