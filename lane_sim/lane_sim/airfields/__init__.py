"""Airfields: their layout, scenery and scenes."""
