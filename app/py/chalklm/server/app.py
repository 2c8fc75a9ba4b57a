"""Puts the routes together."""

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse

from chalklm.errors import ChalkError
from chalklm.server import checkpoints, datasets
from chalklm.server.settings import Settings
from chalklm.server.site import Site


def create_app(settings: Settings) -> FastAPI:
    if not (settings.site / "index.html").exists():
        raise ChalkError("The page has not been built. Run `python scripts/build.py` in the checkout.")
    # FastAPI's documentation pages load from a CDN, so only the OpenAPI file is served.
    app = FastAPI(title="ChalkLM", docs_url=None, redoc_url=None, openapi_url="/api/openapi.json")

    @app.exception_handler(ChalkError)
    def refuse(request: Request, error: ChalkError) -> JSONResponse:
        return JSONResponse({"detail": str(error)}, 400)

    @app.get("/api/health")
    def health() -> dict[str, str]:
        return {"status": "ok"}

    app.include_router(datasets.routes(settings), prefix="/api/datasets")
    app.include_router(checkpoints.routes(settings), prefix="/api/checkpoints")
    app.mount("/", Site(directory=settings.site, html=True))
    return app
