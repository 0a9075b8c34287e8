"""Pages as lists and as pictures."""
