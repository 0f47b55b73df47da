"""The console's pages. They hold no data: each asks the API, with the key that its user signs in with."""

from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import RedirectResponse

from byrote.console.assets import HEADERS, assets

router = APIRouter(include_in_schema=False)
_FILES = assets("byrote.service")
# A walkthrough carries its own styles and pictures, so it is shown in a frame where no script can run.
_FRAME = {
    "Content-Security-Policy": "default-src 'none'; img-src data:; style-src 'unsafe-inline'; "
    "frame-ancestors 'self'; sandbox allow-same-origin"
}


@router.get("/")
@router.get("/console")
async def find_console() -> RedirectResponse:
    return RedirectResponse("console/")


@router.get("/console/{name:path}")
async def get_page(name: str) -> Response:
    if name == "frame":
        return Response("<!doctype html>", headers=_FRAME, media_type="text/html")
    if (file := _FILES.get(name or "index.html")) is None:
        raise HTTPException(404)
    return Response(file[0], headers=HEADERS, media_type=file[1])
