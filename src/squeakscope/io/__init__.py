"""Reading and writing audio, tables and model files."""
