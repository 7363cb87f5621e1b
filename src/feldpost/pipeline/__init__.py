"""A project: its settings, its set-up and the bodies of its DVC stages."""
