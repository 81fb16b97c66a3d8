# Postgres, a web server and a worker. The three secrets come from a file named .env. See docs/running.md.
name: brainkeep

x-brainkeep: &brainkeep
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 15s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  depends_on:
    database:
      condition: service_healthy
  volumes:
    - cache:/home/brainkeep/.cache
  # Any further settings. Not .env, which holds the superuser's password.
  env_file:
    - path: brainkeep.env
      required: false
  environment:
    DATABASE_URL: postgres://brainkeep@database:5432/brainkeep
    # Apart from the URL, where it would have to be percent-encoded.
    PGPASSWORD: ${APP_PASSWORD:?set it in .env}
    BRAIN_SECRET_KEY: ${BRAIN_SECRET_KEY:?set it in .env}
    BRAIN_PUBLIC_URL: ${BRAIN_PUBLIC_URL:-}
    BRAIN_ALLOWED_HOSTS: ${BRAIN_ALLOWED_HOSTS:-web}
    # A proxy on the host arrives from the network's gateway.
    BRAIN_TRUSTED_PROXIES: ${BRAIN_TRUSTED_PROXIES:-172.29.84.1}

services:
  web:
    <<: *brainkeep
    ports:
      - "127.0.0.1:8000:8000"

  worker:
    <<: *brainkeep
    command: [worker]
    # The image's check is for the web server. `brainkeep doctor` knows whether a worker runs.
    healthcheck:
      disable: true

  database:
    image: pgvector/pgvector:pg18
    command: [postgres, -c, shared_buffers=256MB]
    restart: unless-stopped
    stop_grace_period: 1m
    # Parallel index builds need more than Docker's 64 MB.
    shm_size: 512mb
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
      APP_PASSWORD: ${APP_PASSWORD:?set it in .env}
    volumes:
      - database:/var/lib/postgresql
      - ./deploy/database.sql:/docker-entrypoint-initdb.d/database.sql:ro
    healthcheck:
      # Over TCP, which stays closed until the script has run.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=postgres]
      interval: 5s
      start_period: 1m

networks:
  default:
    ipam:
      config:
        - subnet: 172.29.84.0/24
          gateway: 172.29.84.1

volumes:
  cache:
  database:
