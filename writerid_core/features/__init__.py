"""What is measured on the writing."""
