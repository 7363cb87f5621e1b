"""The bodies of the DVC stages. Each fits or computes one real part of the Sorter."""
