"""Each method, declared once: how to fit, encode and compare a block."""
