"""Picture mathematics shared by the features: array in, array out."""
