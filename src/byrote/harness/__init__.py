"""The one model and tool loop. It is handed its tools as values."""
