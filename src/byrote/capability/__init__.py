"""What is stored and returned: capabilities, app profiles, value types and results."""
