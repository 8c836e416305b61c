"""What the scorers measure in each frame, and the figures that this adds up to over a run."""
