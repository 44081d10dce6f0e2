# A stand-in for node:24-trixie-slim on arm64: Debian's own Node, unpacked as the product unpacks its packages.
FROM --platform=$BUILDPLATFORM node:24-trixie-slim AS packages
ARG TARGETARCH
ARG APT_MIRROR
RUN --mount=source=package/unpack.sh,target=/unpack.sh sh /unpack.sh /out /dev/null base-files dash nodejs
# The agent's image takes only Node, and the libraries that are beside it.
RUN cd /out && mv usr/bin/node usr/local/bin/ && mkdir usr/local/lib && cp -a usr/lib/*/*.so* usr/local/lib/ \
 && sed -s '$G' var/lib/dpkg/status.d/* >var/lib/dpkg/status

FROM scratch
COPY --from=packages /out/ /
ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
