"""The Python API, which every front door calls."""
