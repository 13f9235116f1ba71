"""Signal processing that more than one method needs."""
