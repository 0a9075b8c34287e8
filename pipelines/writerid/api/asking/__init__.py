"""Questions about a page or an image."""
