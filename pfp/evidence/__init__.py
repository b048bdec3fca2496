"""What is known about proteins, one module a kind."""
