"""CondLaneNet in torch."""
