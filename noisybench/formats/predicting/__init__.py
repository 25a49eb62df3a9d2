"""What `predict` reads and writes: inputs that may have no labels, and a model's labels for them."""
