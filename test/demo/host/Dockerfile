# A throwaway host: sshd and Docker, and nothing of the product. Its base is the one that `install` pulls anyway.
ARG BASE_IMAGE=node:24-trixie-slim
FROM ${BASE_IMAGE}
ARG APT_MIRROR=""
COPY install.sh boot.sh /
RUN sh /install.sh
VOLUME /var/lib/docker
ENTRYPOINT ["sh", "/boot.sh"]
