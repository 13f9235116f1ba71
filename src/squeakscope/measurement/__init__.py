"""Contours and measurements of calls, and checks on recordings."""
