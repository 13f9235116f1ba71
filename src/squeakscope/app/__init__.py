"""The browser app: a local server, and the static pages that it serves."""
