"""Taxiway lines and beacons from one camera."""
