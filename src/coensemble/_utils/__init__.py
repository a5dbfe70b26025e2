"""Small helpers that any layer may import."""
