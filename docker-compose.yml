# The service and its Qdrant server. docs/deployment.md has the options.
name: codir

services:
  codir:
    build: .
    command: serve /photos
    ports:
      - ${CODIR_LISTEN:-127.0.0.1:8000}:8000
    environment:
      CODIR_QDRANT_URL: http://qdrant:6333
      NO_PROXY: qdrant # Docker may hand containers a proxy, which would not know this name.
      no_proxy: qdrant
      # Without a value here, a setting comes from the shell or from .env.
      CODIR_API_KEY:
      CODIR_ALLOWED_HOSTS:
      CODIR_ALLOWED_ORIGINS:
      CODIR_MODEL:
      CODIR_PREFETCH_TEXT:
      CODIR_RESCAN_SECONDS:
      CODIR_TRASH_DAYS:
      CODIR_ORIGINALS:
      CODIR_WORKERS:
      CODIR_QUEUE_SIZE:
      CODIR_MAX_BYTES:
      CODIR_MAX_FILES:
      CODIR_MAX_PIXELS:
      CODIR_MAX_COLLECTIONS:
      HF_ENDPOINT:
    volumes:
      - data:/data
      - cache:/cache
      - ${CODIR_PHOTOS:-./photos}:/photos:ro
    depends_on:
      qdrant:
        condition: service_healthy
    init: true
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]
    stop_grace_period: 30s # requests under way get 20 s to finish
    restart: unless-stopped
    logging: &rotated
      driver: local

  # It has no key and no published port: only this project's network reaches it.
  qdrant:
    # At most one minor version from the qdrant-client that pyproject.toml allows.
    image: qdrant/qdrant:v1.20.2
    environment:
      QDRANT__TELEMETRY_DISABLED: "true"
    volumes:
      - qdrant:/qdrant/storage
    ulimits:
      nofile: 10000 # As Qdrant advises. A host with a lower hard limit refuses to start it.
    healthcheck:
      # The image has bash, but neither curl nor wget.
      test:
        - CMD
        - bash
        - -c
        - >-
          exec 3<>/dev/tcp/127.0.0.1/6333
          && printf 'GET /readyz HTTP/1.0\r\n\r\n' >&3
          && head -n 1 <&3 | grep -q ' 200 '
      interval: 5s
      timeout: 5s
      start_period: 5m
    restart: unless-stopped
    logging: *rotated

volumes:
  data:
  cache:
  qdrant:
