# The runtime base needs only libgcc, and a glibc as new as the build base's.
ARG BUILD_IMAGE=docker.io/library/rust:1.95-bookworm
ARG RUNTIME_IMAGE=gcr.io/distroless/cc-debian13

FROM ${BUILD_IMAGE} AS build
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/src/target \
    cargo build --release --locked \
    && install -D --strip target/release/tokend /out/usr/local/bin/tokend
# NOTICE names the dictionaries' licence by its path, so the path is kept.
RUN mkdir -p /out/usr/share/doc/tokend /downloads \
    && cp --parents LICENSE NOTICE core/src/algorithms/word_breaks/dictionaries/LICENSE /out/usr/share/doc/tokend \
    && cp --parents /etc/ssl/certs/ca-certificates.crt /out

FROM ${RUNTIME_IMAGE}
LABEL org.opencontainers.image.title="tokend" \
      org.opencontainers.image.description="An HTTP tokenization service"
COPY --from=build /out /
COPY --from=build --chown=65532:65532 /downloads /var/cache/tokend
# A number, so that Kubernetes can tell that it is not root.
USER 65532:65532
# So `./config` is a folder mounted at /config. Without one, the built-in models are served.
WORKDIR /
# On this address the server starts only with TOKEND_API_KEYS, or with TOKEND_NO_AUTH=true.
ENV TOKEND_LISTEN=0.0.0.0:8080 \
    TOKEND_DOWNLOAD_DIR=/var/cache/tokend
VOLUME /var/cache/tokend
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=5s --start-period=5m CMD ["/usr/local/bin/tokend", "health"]
ENTRYPOINT ["/usr/local/bin/tokend"]
CMD ["serve"]
