"""The review page and its HTTP routes."""
