# Every first join sends this image over SSH, so it has only Node from the base image, and only what a node runs.
ARG BASE_IMAGE=node:24-trixie-slim
FROM ${BASE_IMAGE} AS base

FROM --platform=$BUILDPLATFORM ${BASE_IMAGE} AS packages
ARG TARGETARCH
ARG APT_MIRROR=""
RUN --mount=source=package/unpack.sh,target=/unpack.sh \
    sh /unpack.sh /out /dev/null base-files dash coreutils findutils grep sed tar mount kmod tini libstdc++6 libatomic1 \
      iproute2 nftables iptables conntrack wireguard-tools wireguard-go ca-certificates openssl runc \
      containernetworking-plugins
RUN --mount=source=package/agent/set-up.sh,target=/set-up.sh sh /set-up.sh /out

FROM --platform=$BUILDPLATFORM ${BASE_IMAGE} AS containerd
ARG TARGETARCH
ARG CONTAINERD_SOURCE=https://github.com/containerd/containerd/releases/download
ARG CONTAINERD_VERSION=2.4.3
ARG ARCHIVE=containerd-static-${CONTAINERD_VERSION}-linux-${TARGETARCH}.tar.gz
ARG URL=${CONTAINERD_SOURCE}/v${CONTAINERD_VERSION}/${ARCHIVE}
WORKDIR /out
ADD ${URL} ${URL}.sha256sum ./
RUN sha256sum --check "$ARCHIVE.sha256sum" && tar -xzf "$ARCHIVE" bin/containerd bin/containerd-shim-runc-v2 bin/ctr

FROM scratch
COPY --from=packages /out/ /
COPY --from=base /usr/local/lib/*.so* /usr/local/lib/
COPY --from=base /usr/local/bin/node /usr/local/bin/
COPY --from=containerd /out/bin/ /usr/local/bin/
COPY --chmod=755 package/agent/entrypoint.sh /usr/local/bin/devenv-entrypoint
COPY --chmod=755 package/agent/devenv-ctl.sh /usr/local/bin/devenv-ctl
COPY package/agent/request.cnf /opt/devenv/request.cnf
COPY dist/stop-pods.js /opt/devenv/stop-pods.mjs
COPY dist/copier.js /opt/devenv/copier.mjs
COPY dist/agent.js /opt/devenv/agent.mjs
ENV NODE_EXTRA_CA_CERTS=/etc/ssl/certs/ca-certificates.crt
ENTRYPOINT ["tini", "--", "devenv-entrypoint"]
