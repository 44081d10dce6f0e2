# `kubectl devenv up` runs this as `docker compose up` does, and check.sh passes under either.
name: shop
services:
  web:
    build: ./web
    ports: ["8080:8080"]
    volumes: [./web.json:/etc/web.json:ro]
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
    healthcheck: { test: pg_isready -h 127.0.0.1 -U postgres, interval: 1s, retries: 120 }
    volumes: [db-data:/var/lib/postgresql/data]

volumes:
  db-data:
