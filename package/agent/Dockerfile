ARG BASE_IMAGE=node:24-trixie-slim
FROM ${BASE_IMAGE}
ARG APT_MIRROR=""
# The same as the gateway's, so that the two share this layer.
RUN --mount=source=package/apt-install.sh,target=/apt-install.sh \
    sh /apt-install.sh tini iproute2 nftables wireguard-tools wireguard-go

RUN --mount=source=package/apt-install.sh,target=/apt-install.sh \
    sh /apt-install.sh ca-certificates openssl curl runc containernetworking-plugins iptables conntrack kmod mount \
 && mkdir -p /opt/cni/bin \
 && for plugin in bridge host-local loopback portmap ptp bandwidth firewall; do mv "/usr/lib/cni/$plugin" /opt/cni/bin/; done \
 && rm -r /usr/lib/cni

ARG TARGETARCH
ARG CONTAINERD_SOURCE=https://github.com/containerd/containerd/releases/download
ARG CONTAINERD_VERSION=2.4.3
RUN cd /tmp \
 && archive="containerd-static-${CONTAINERD_VERSION}-linux-${TARGETARCH}.tar.gz" \
 && url="${CONTAINERD_SOURCE}/v${CONTAINERD_VERSION}/${archive}" \
 && curl -fsSL -O "$url" -O "$url.sha256sum" \
 && sha256sum --check "$archive.sha256sum" \
 && tar -C /usr/local -xzf "$archive" bin/containerd bin/containerd-shim-runc-v2 bin/ctr \
 && rm "$archive" "$archive.sha256sum"

COPY --chmod=755 package/agent/entrypoint.sh /usr/local/bin/devenv-entrypoint
COPY --chmod=755 package/agent/devenv-ctl.sh /usr/local/bin/devenv-ctl
COPY package/agent/request.cnf /opt/devenv/request.cnf
COPY dist/stop-pods.js /opt/devenv/stop-pods.mjs
COPY dist/agent.js /opt/devenv/agent.mjs
ENTRYPOINT ["tini", "--", "devenv-entrypoint"]
