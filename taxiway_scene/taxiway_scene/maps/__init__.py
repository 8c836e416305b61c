"""The top view, and the weight maps in which paint, lights and grass stand out."""
