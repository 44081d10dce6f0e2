ARG BASE_IMAGE=node:24-trixie-slim
FROM ${BASE_IMAGE}
ARG APT_MIRROR=""
RUN --mount=source=package/apt-install.sh,target=/apt-install.sh \
    sh /apt-install.sh tini iproute2 nftables wireguard-tools wireguard-go
# A host's AppArmor profile for /usr/bin/wg would apply in here too, and deny it our key.
RUN cp /usr/bin/wg /usr/local/bin/wg

COPY dist/gateway.js /opt/devenv/gateway.mjs
ENTRYPOINT ["tini", "--", "node", "/opt/devenv/gateway.mjs"]
