"""The control path, from a wish to a vehicle command. It knows no network, log or image."""
