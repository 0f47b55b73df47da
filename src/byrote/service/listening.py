"""The socket that a web server is handed, so that a port in use is an error with advice."""

import socket

from byrote.errors import SetupError


def listening_on(host: str, port: int) -> socket.socket:
    try:
        listening = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise SetupError("PORT", f"Cannot listen on port {port}: {error.strerror}. Choose another.") from None
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer waits 40 ms
    return listening
