"""Roads: their layout, scenery and traffic, and stills and drives along them."""
