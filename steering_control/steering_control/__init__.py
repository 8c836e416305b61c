"""Steering from a camera or a lane state, inside a safety envelope."""
