"""The page, its scripts and plotly's bundle, served from memory under a strict policy."""

import gzip
import hashlib
import re
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from string import Template

from fastapi import Request, Response

_FOLDER = Path(__file__).parent
_PLOTLY = f"plotly-{version('plotly')}.min.js"
# Not `mimetypes`: on Windows it reads the registry, and browsers refuse a mislabelled module.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}

# Plotly adds its rules through an empty <style> element; this is the hash of no text.
_EMPTY_STYLE = "'sha256-47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU='"
_HEADERS = {
    "Content-Security-Policy": (
        f"default-src 'none'; script-src 'self'; style-src 'self' {_EMPTY_STYLE}; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Vary": "Accept-Encoding",
}


@dataclass(frozen=True)
class Asset:
    content: bytes
    media_type: str
    # Checked on each load, so that an upgrade never mixes old scripts with new.
    caching: str = "no-cache"

    @cached_property
    def _tag(self) -> str:
        return f'W/"{hashlib.sha256(self.content).hexdigest()[:32]}"'

    @cached_property
    def _compressed(self) -> bytes:
        return gzip.compress(self.content, compresslevel=4)

    def respond(self, request: Request) -> Response:
        headers = {**_HEADERS, "ETag": self._tag, "Cache-Control": f"private, {self.caching}"}
        if request.headers.get("If-None-Match") == self._tag:
            return Response(status_code=304, headers=headers)
        if "gzip" not in request.headers.get("Accept-Encoding", ""):
            return Response(self.content, media_type=self.media_type, headers=headers)
        headers["Content-Encoding"] = "gzip"
        return Response(self._compressed, media_type=self.media_type, headers=headers)


@cache
def static_assets() -> dict[str, Asset]:
    """By their path under /static. A request only ever looks a name up here."""
    static = _FOLDER / "static"
    assets = {
        file.relative_to(static).as_posix(): Asset(file.read_bytes(), media_type)
        for suffix, media_type in _MEDIA_TYPES.items()
        for file in static.rglob(f"*{suffix}")
    }
    bundle = files("plotly").joinpath("package_data", "plotly.min.js").read_bytes()
    # Its name has its version, so a browser may keep it, and the code that it compiled from it.
    return assets | {_PLOTLY: Asset(bundle, _MEDIA_TYPES[".js"], "max-age=31536000, immutable")}


@cache
def page() -> Asset:
    # Plotly injects a style sheet for maps unless an element has its id, which changes between
    # releases. We draw no maps, and the policy would refuse the sheet with a console error.
    ids = re.findall(rb'getElementById\("([0-9a-f]{64})"\)', static_assets()[_PLOTLY].content)
    placeholders = "".join(f'<template id="{found.decode()}"></template>' for found in ids)
    template = Template((_FOLDER / "index.html").read_text(encoding="utf-8"))
    # Named at once, so that a browser need not find the modules one import after another.
    modules = sorted(name for name in static_assets() if name.endswith(".js") and name != _PLOTLY)
    preloads = "".join(f'<link rel="modulepreload" href="static/{name}">' for name in modules)
    html = template.substitute(
        map_style_placeholders=placeholders, preloads=preloads, plotly=_PLOTLY
    )
    return Asset(html.encode(), "text/html")
