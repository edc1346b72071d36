"""A simulated fleet: real SDK devices, a vectorised crowd, and scoring against the truth."""
