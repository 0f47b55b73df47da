"""A request that an app's page wants to send, as the policy sees it."""

from dataclasses import dataclass


@dataclass(slots=True, eq=False)
class Request:
    method: str
    url: str
    content_type: str = ""
    body: bytes = b""
    navigation: bool = True  # it loads a page or frame; otherwise it is sent in the background
    redirected: bool = False  # it is a hop that an earlier response asked for
    asset: bool = False  # an image, style, script or font
    charset: str = "utf-8"  # of the page that sends it, which is how its form values are encoded

    # The surface fills these in as the request runs.
    done: bool = False  # blocked, failed, or answered in full and handed to the page
    status: int = 0  # 0 until the server answers
    error: str = ""  # why there is no answer: "blocked", "unreachable" (nothing left), "tls", "dropped"
