"""Training a steering network on recorded drives."""
