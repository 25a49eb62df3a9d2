"""Text whose entities are spans of characters, as annotation tools export it."""
