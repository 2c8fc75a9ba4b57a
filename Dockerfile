# A ChalkLM server. docs/how-to/server.md says how to run it.

FROM docker.io/library/node:22-trixie-slim AS node

FROM docker.io/library/python:3.14-slim-trixie AS build
COPY --from=node /usr/local /opt/node
ENV PATH="$PATH:/opt/node/bin"
WORKDIR /source
COPY . .
RUN python -m venv /opt/chalklm \
    && /opt/chalklm/bin/pip install --no-cache-dir --constraint requirements.lock ".[school]"

FROM docker.io/library/python:3.14-slim-trixie
COPY --from=build /opt/chalklm /opt/chalklm
RUN useradd --uid 10001 chalklm && install --directory --owner chalklm --mode 700 /data
USER 10001
# The data directory is then /data/chalklm, for every command.
ENV PATH="/opt/chalklm/bin:$PATH" XDG_DATA_HOME=/data
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["chalklm", "serve", "--host", "0.0.0.0", "--no-browser"]
