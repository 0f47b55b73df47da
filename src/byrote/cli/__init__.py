"""The commands, and the process that keeps a drive alive between them."""
