"""What a world is made of, and how a camera sees it."""
