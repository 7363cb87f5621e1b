"""What is kept on disk between runs: the per-card cache and whole-or-nothing writes."""
