"""The only code that knows how a store is laid out."""
