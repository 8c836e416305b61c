"""The particle filter, and the whole lines and edges that its traces make."""
