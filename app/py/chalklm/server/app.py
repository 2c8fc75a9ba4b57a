"""Puts the server together."""

import os
from typing import Any

from fastapi import FastAPI
from pydantic import TypeAdapter

from chalklm.errors import ChalkError
from chalklm.server.guard import Guard
from chalklm.server.messages import Health, Refusal
from chalklm.server.refusals import answer_with_sentences
from chalklm.server.routes import checkpoints, classes, datasets, joining, me, notebooks, roster
from chalklm.server.services import Services
from chalklm.server.settings import Settings
from chalklm.server.site import Site

HANDOVER = "_CHALKLM_SETTINGS"  # the variable in which worker processes get their settings


def create_api(**options: Any) -> FastAPI:
    """The routes alone, which is enough to describe them."""
    app = FastAPI(
        title="ChalkLM",
        version="1",
        openapi_url="/api/openapi.json",
        docs_url=None,  # FastAPI's documentation pages load from a CDN
        redoc_url=None,
        responses={status: {"model": Refusal, "description": "Refused"} for status in ("4XX", "5XX")},
        generate_unique_id_function=lambda route: route.name,
        **options,
    )
    answer_with_sentences(app)

    @app.get("/api/health")
    async def health() -> Health:
        return Health()

    for subject in (me, joining, classes, roster, checkpoints, datasets, notebooks):
        app.include_router(subject.router, prefix="/api")
    return app


def create_app(settings: Settings) -> FastAPI:
    if not (settings.site / "policy.txt").exists():
        raise ChalkError("The page has not been built. Run `python scripts/build.py` in the checkout.")
    services = Services(settings)
    app = create_api(lifespan=services.running)
    app.state.services = services
    app.mount("/", Site(directory=settings.site, html=True))
    app.add_middleware(Guard, settings=settings)
    return app


def create_worker() -> FastAPI:
    return create_app(TypeAdapter(Settings).validate_json(os.environ[HANDOVER]))
