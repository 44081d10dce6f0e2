# What import.test.ts runs, under Compose and as a Claim. The test adds a .env.
name: imported
services:
  worker:
    image: busybox:1.37
    command: [sh, -c, "echo from-worker >/uploads/note; exec sh"]
    stdin_open: true
    tty: true
    stop_grace_period: 0s
    depends_on: [api]
    volumes: [uploads:/uploads]
  api:
    build: ./api
    command:
      - sh
      - -c
      - printf '%s\n' "$$@" >/tmp/args; httpd -p 9090 -h /www; exec httpd -f -p 8080 -h /www
      - sh
      - $$(GREETING)
      - a$$$$b
      - --token=${TOKEN}
    environment:
      GREETING: costs $$(5) or $$$$6
      TOKEN:
    ports: ["18080:8080"]
    stop_grace_period: 0s
    healthcheck:
      # It is healthy only once the worker has run, which in turn waits for it to start.
      test: [CMD, sh, -c, 'test -f /uploads/note && test "$$1" = "$$TOKEN"', sh, "${TOKEN}"]
      interval: 1s
      retries: 300
    depends_on:
      migrate: {condition: service_completed_successfully}
    secrets: [token]
    volumes:
      - ./api/www:/www
      - ./config:/etc/shop:ro
      - uploads:/uploads
  migrate:
    image: postgres:17
    command: psql "postgres://postgres:${DB_PASSWORD}@shop-database/postgres" -c "create table if not exists orders as select 'teapot' as item"
    depends_on:
      db: {condition: service_healthy}
  db:
    image: postgres:17
    container_name: shop-database
    environment:
      POSTGRES_PASSWORD: ${DB_PASSWORD}
    healthcheck: {test: pg_isready -h 127.0.0.1, interval: 1s, retries: 300}
    volumes: [db-data:/var/lib/postgresql/data]
volumes:
  db-data:
  uploads:
secrets:
  token: {environment: TOKEN}
