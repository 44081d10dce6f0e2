ARG BASE_IMAGE=node:24-trixie-slim
FROM ${BASE_IMAGE} AS base

FROM --platform=$BUILDPLATFORM ${BASE_IMAGE} AS packages
ARG TARGETARCH
ARG APT_MIRROR=""
RUN --mount=source=package/unpack.sh,target=/unpack.sh --mount=from=base,source=/var/lib/dpkg/status,target=/status \
    sh /unpack.sh /out /status tini iproute2 nftables wireguard-tools wireguard-go

FROM base
COPY --from=packages /out/ /
COPY dist/gateway.js /opt/devenv/gateway.mjs
# Every home node has this image, so a relay or a copier starts with no pull.
COPY --chmod=444 dist/relay.js /opt/devenv/relay.mjs
COPY dist/copier.js /opt/devenv/copier.mjs
# Left alone, V8 and malloc size themselves for the machine, whose memory we are here to free.
ENV MALLOC_ARENA_MAX=1
ENTRYPOINT ["tini", "--", "node", "--optimize-for-size", "/opt/devenv/gateway.mjs"]
