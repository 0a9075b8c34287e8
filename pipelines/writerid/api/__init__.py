"""What `import writerid` offers. Each module adds one group of methods to `Collection`."""
