"""The fitted table model: its predictions, its file, and filling a table with it."""
