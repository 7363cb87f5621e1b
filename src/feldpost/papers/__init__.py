"""What only the two papers' tables need."""
