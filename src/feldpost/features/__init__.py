"""One vector per upright card, one file per method."""
