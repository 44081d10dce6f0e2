# `kubectl devenv up` runs this as `docker compose up` does, and check.sh passes under either.
name: shop
services:
  web:
    image: busybox:1.37
    command: httpd -f -v -p 8080 -h /site -c /etc/httpd.conf
    ports: ["${WEB_PORT:-8080}:8080"]
    volumes:
      - ./web/httpd.conf:/etc/httpd.conf:ro
      - ./web/index.html:/site/index.html:ro
    stop_grace_period: 0s
    depends_on: [api]

  api:
    build: ./app
    command: [node, api.ts, "Everything under $$30"]
    environment: &login
      PGHOST: db
      PGUSER: postgres
      PGPASSWORD: ${DB_PASSWORD}
    depends_on: &migrated
      migrate: { condition: service_completed_successfully }

  worker:
    build: ./app
    command: [node, worker.ts]
    environment: *login
    depends_on: *migrated

  migrate:
    build: ./app
    command: [psql, --set=ON_ERROR_STOP=1, --file=schema.sql]
    environment: *login
    depends_on:
      db: { condition: service_healthy }

  db:
    image: postgres:17
    environment:
      POSTGRES_PASSWORD: ${DB_PASSWORD}
    healthcheck: { test: pg_isready -h 127.0.0.1, interval: 1s, retries: 120 }
    volumes: [db-data:/var/lib/postgresql/data]

volumes:
  db-data:
