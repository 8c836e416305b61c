"""Hazards in closed loop: the detector, the controller and the gate drive a simulated vehicle."""
