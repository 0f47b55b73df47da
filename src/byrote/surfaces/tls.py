"""TLS as an app's profile sets it. The certificate and the host's name are always checked."""

import ssl

from byrote.errors import SetupError
from byrote.surfaces.seam import Connection


def tls_context(connection: Connection) -> ssl.SSLContext:
    context = ssl.create_default_context()
    for path, load in (
        (connection.ca_file, context.load_verify_locations),
        (connection.client_certificate, context.load_cert_chain),
    ):
        try:
            if path:
                load(path)
        except OSError as error:
            raise SetupError(
                "BAD_CERTIFICATE", f"Cannot load {path}: {error}. Name a PEM file in the app's profile."
            ) from error
    return context
