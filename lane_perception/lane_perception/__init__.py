"""Road lane boundaries from one camera."""
