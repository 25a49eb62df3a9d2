"""From suites to cells, running them, and keeping fits and results."""
