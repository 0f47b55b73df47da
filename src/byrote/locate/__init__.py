"""Describe a node, then find it again or refuse. Pure."""
