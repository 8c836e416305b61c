"""Driving logs as people save them."""
