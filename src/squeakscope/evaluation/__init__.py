"""Scores of found calls against marked ones. Every function takes calls tables and counts all their rows."""
