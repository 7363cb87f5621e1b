"""The two demo collections."""
