"""A place inside a canvas or an image, written with the size at which it holds: `120,45 of 400x300`."""

import re

from byrote.errors import UsageError
from byrote.screen.model import Node

POINT = re.compile(r"([0-9]{1,5}),([0-9]{1,5}) of ([0-9]+x[0-9]+)")


def point_in(node: Node, given: str) -> str:
    """Check a teacher's `X,Y`, in pixels from the node's top left corner."""
    size = node.attrs.get("@size")
    if size is None:
        raise UsageError("BAD_ACTION", "Only a canvas or a large image takes a point. Click with no value.")
    point = f"{given.replace(' ', '')} of {size}"
    match, (width, height) = POINT.fullmatch(point), map(int, size.split("x"))
    if not match or int(match[1]) >= width or int(match[2]) >= height:
        raise UsageError("BAD_ACTION", f"Give the point as X,Y from the top left corner, within {size}.")
    return point


def position(point: str) -> tuple[int, int] | None:
    match = POINT.fullmatch(point)
    return (int(match[1]), int(match[2])) if match else None


def fits(point: str, node: Node) -> bool:
    return point.partition(" of ")[2] == node.attrs.get("@size")
