"""Where pages come from: listing, decoding, label tables and layout files."""
