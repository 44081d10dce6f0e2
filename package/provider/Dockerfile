ARG BASE_IMAGE=node:24-trixie-slim
FROM ${BASE_IMAGE}
COPY --chmod=555 dist/provider.js /app/provider.mjs
COPY --chmod=555 dist/scripts/ /app/scripts/
USER 2000:2000
# Left alone, V8 and malloc size themselves for the machine, whose memory we are here to free.
# malloc would also keep the buffers of an image that has been sent, and what V8 needed to optimise WebAssembly.
ENV MALLOC_ARENA_MAX=1 MALLOC_MMAP_THRESHOLD_=16384
ENTRYPOINT ["/usr/local/bin/node", "--optimize-for-size", "--liftoff-only", "/app/provider.mjs"]
CMD []
