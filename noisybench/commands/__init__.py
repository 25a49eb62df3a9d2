"""The commands as Python functions. The package root exports each."""
