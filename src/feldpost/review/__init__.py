"""The archivist's loop: survey a collection, suggest, take decisions in a browser, search and hand over."""
