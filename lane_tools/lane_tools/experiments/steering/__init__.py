"""Steering work that needs both the simulator and the networks."""
