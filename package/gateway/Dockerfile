ARG BASE_IMAGE=node:24-trixie-slim
FROM ${BASE_IMAGE}
ARG APT_MIRROR=""
RUN --mount=source=package/apt-install.sh,target=/apt-install.sh \
    sh /apt-install.sh tini iproute2 nftables wireguard-tools wireguard-go
# A host's AppArmor profile for /usr/bin/wg would apply in here too, and deny it our key.
RUN cp /usr/bin/wg /usr/local/bin/wg

COPY dist/gateway.js /opt/devenv/gateway.mjs
# Left alone, V8 and malloc size themselves for the machine, whose memory we are here to free.
ENV MALLOC_ARENA_MAX=2
ENTRYPOINT ["tini", "--", "node", "--optimize-for-size", "/opt/devenv/gateway.mjs"]
