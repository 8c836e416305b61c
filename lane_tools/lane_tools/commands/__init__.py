"""One module for each group of laneway commands."""
