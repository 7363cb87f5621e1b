"""The one reading of a collection: its cards, what people said of them, and the records that result."""
