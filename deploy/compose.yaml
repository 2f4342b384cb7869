# The service behind TLS, on PostgreSQL. docs/operators/operating.md explains it and its .env.

x-warpgrade: &warpgrade
  image: warpgrade-server
  init: true
  working_dir: /course
  restart: unless-stopped
  environment: &environment
    WARPGRADE_DATABASE_URL: postgresql://warpgrade:${DATABASE_PASSWORD:?set it in .env}@database/warpgrade
  volumes:
    # With no COURSE this is an empty volume, and the bundled course is served.
    - &course ${COURSE:-no-course}:/course:ro
  depends_on:
    database:
      condition: service_healthy

services:
  proxy:
    image: caddy:2
    command: caddy reverse-proxy --from ${DOMAIN:?set it in .env} --to server:8000
    restart: unless-stopped
    ports: ["80:80", "443:443"]
    volumes: ["certificates:/data"]

  database:
    image: postgres:17
    command: postgres -c max_connections=500
    restart: unless-stopped
    environment:
      POSTGRES_USER: warpgrade
      POSTGRES_PASSWORD: ${DATABASE_PASSWORD}
    ports: ["${DATABASE_ADDRESS:-127.0.0.1}:5432:5432"]
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username warpgrade
      interval: 5s

  server:
    <<: *warpgrade
    build:
      context: ..
      args:
        EXTRAS: "[server]"
        LANGUAGES: ${LANGUAGES-cuda triton}
    command: warpgrade serve --host 0.0.0.0 --data /data --workers 0
    environment:
      <<: *environment
      WARPGRADE_PUBLIC_URL: https://${DOMAIN}
      # No port is published, so only the proxy can reach it from outside.
      WARPGRADE_TRUSTED_PROXY: "*"
    volumes:
      - *course
      - data:/data
    healthcheck:
      test: python -c "import urllib.request as web; web.urlopen('http://127.0.0.1:8000/health')"
      start_period: 60s

  worker:
    <<: *warpgrade
    command: warpgrade worker --device virtual --sandbox local
    deploy:
      replicas: ${WORKERS:-2}

  gpu-worker:
    <<: *warpgrade
    profiles: [gpu]
    command: warpgrade worker --device cuda --sandbox local
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, device_ids: ["0"], capabilities: [gpu]}

volumes:
  certificates:
  data:
  no-course:
  database:
