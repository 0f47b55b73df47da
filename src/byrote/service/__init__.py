"""Front doors for agents and other programs.

A run comes in at `api`, is checked by `callers`, and is queued and made by `fleet`. `processes` starts them.
`byrote mcp` and `byrote agent` need only `mcp` and `agents`.
"""
