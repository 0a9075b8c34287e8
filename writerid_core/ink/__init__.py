"""From a grey scan to the bitonal writing on it, and the geometry of that writing."""
