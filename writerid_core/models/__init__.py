"""What is learnt from a sample of pages."""
