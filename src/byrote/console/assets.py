"""The files of the console's pages, and the headers that confine them."""

from importlib.resources import files

_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript"}
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src data:; frame-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'none'; "
    "require-trusted-types-for 'script'",
    "Referrer-Policy": "no-referrer",
}


def assets(*packages: str) -> dict[str, tuple[bytes, str]]:
    """By name, the content and type of each file in the `page` folder of this package and of `packages`."""
    return {
        file.name: (file.read_bytes(), _TYPES[kind])
        for package in (__package__, *packages)
        for file in (files(package) / "page").iterdir()
        if (kind := file.name.rpartition(".")[2]) in _TYPES
    }
