"""Front doors for agents and other programs."""
