"""Everything learned from labels, and the Sorter that owns it."""
