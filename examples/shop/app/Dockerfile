# It queries with psql, so that the example needs no package from npm.
FROM postgres:17
COPY --from=node:24-trixie-slim /usr/local /usr/local
WORKDIR /app
COPY . .
ENTRYPOINT []
STOPSIGNAL SIGTERM
