ARG BASE_IMAGE=node:24-trixie-slim
FROM ${BASE_IMAGE}
COPY --chmod=555 dist/provider.js /app/provider.mjs
COPY --chmod=555 dist/scripts/ /app/scripts/
USER 2000:2000
# Left alone, V8 and malloc size themselves for the machine, whose memory we are here to free.
ENV MALLOC_ARENA_MAX=2
ENTRYPOINT ["/usr/local/bin/node", "--optimize-for-size", "/app/provider.mjs"]
CMD []
