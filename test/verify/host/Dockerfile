# A throwaway host: sshd and Docker, and nothing of the product.
ARG BASE_IMAGE=debian:trixie-slim
FROM ${BASE_IMAGE}
ARG APT_MIRROR=""
RUN --mount=source=package/apt-install.sh,target=/apt-install.sh \
    sh /apt-install.sh openssh-server docker.io docker-cli iproute2 ca-certificates kmod mount \
 && rm -f /etc/ssh/ssh_host_*
COPY --chmod=755 test/verify/host/boot.sh /boot.sh
VOLUME /var/lib/docker
ENTRYPOINT ["/boot.sh"]
