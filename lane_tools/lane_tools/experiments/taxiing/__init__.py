"""Taxiing in closed loop, by the camera alone: holding positions, forks and obstacles."""
