"""Camera geometry, frames, model files and the camera node that every pipeline shares."""

__version__ = "0.2.0"
