"""Obstacles with no trained model: what does not move as the ground does stands on it, or moves over it."""
