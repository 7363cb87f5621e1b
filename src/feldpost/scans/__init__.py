"""From a file to its cards: find, decode, crop, group duplicates."""
