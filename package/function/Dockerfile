ARG BASE_IMAGE=node:24-trixie-slim
FROM ${BASE_IMAGE}
COPY --chmod=555 dist/function.js /app/function.mjs
USER 2000:2000
# Left alone, V8 and malloc size themselves for the machine, whose memory we are here to free.
# Each call leaves garbage, which V8 would let grow to four times what is alive, and buffers, which malloc would keep.
ENV MALLOC_ARENA_MAX=2 MALLOC_MMAP_THRESHOLD_=131072
ENTRYPOINT ["/usr/local/bin/node", "--max-semi-space-size=2", "--heap-growing-percent=20", "/app/function.mjs"]
CMD []
