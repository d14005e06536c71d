# This file has not been built or run. docs/install.md says how to use it.

FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo install --locked --profile fastest --path bins/novo --root /built

FROM debian:bookworm-slim
# Workspaces see this image's programs, so add the compilers and tools that your agents need.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends bubblewrap ca-certificates curl git \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home novo \
    && install --directory --owner novo --group novo --mode 700 /data
COPY --from=build /built/bin/novo /usr/local/bin/novo

USER 10001
ENV NOVO_DATA_DIR=/data NOVO_LISTEN=0.0.0.0:8787
VOLUME /data
EXPOSE 8787
HEALTHCHECK CMD ["curl", "--fail", "--silent", "--noproxy", "*", "http://127.0.0.1:8787/healthz"]
ENTRYPOINT ["novo"]
CMD ["serve"]
