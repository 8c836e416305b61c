"""Training, self-labelling and export of lane models."""
