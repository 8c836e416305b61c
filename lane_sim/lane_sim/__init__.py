"""Rendered roads and airfields with exact truth."""
