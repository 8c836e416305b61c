"""Camera geometry, frames, model files and the camera node that every pipeline shares."""
