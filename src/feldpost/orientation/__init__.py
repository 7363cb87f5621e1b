"""Which way up a card is, one file per method."""
