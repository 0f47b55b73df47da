"""The neutral tree: roles, names, labels, tables and text for models. Pure."""
