"""The built-in plugins. They use only the public API, and the same hooks as any other."""
