# The whole service on one CPU machine. Passwords come from .env: see docs/operations.md.
# deploy/Procfile runs the same commands without Docker.
name: vuswatch

x-service: &service
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  cap_drop: [ALL]
  logging:
    driver: local  # rotates, unlike the default

x-settings: &settings
  VUSWATCH_DATABASE_URL: postgresql://vuswatch@postgres:5432/vuswatch
  PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
  VUSWATCH_BROKER_URL: redis://:${REDIS_PASSWORD:?set REDIS_PASSWORD in .env}@redis:6379/0
  VUSWATCH_TRITON_URL: triton:8001
  VUSWATCH_METRICS_HOST: 0.0.0.0
  VUSWATCH_METRICS_PORT: "9400"

x-app: &app
  <<: *service
  build: {context: ., dockerfile: deploy/Dockerfile, target: app}
  user: "10001:10001"
  init: true
  env_file:
    - {path: deploy/.env, required: false}  # more VUSWATCH_* settings, and a proxy
  environment: *settings
  volumes:
    - model-cache:/cache
    - models:/models
  depends_on: &migrated
    migrate: {condition: service_completed_successfully}

x-checks: &checks
  interval: 30s
  timeout: 15s
  retries: 3
  start_period: 1m
  start_interval: 2s

services:
  postgres:
    <<: *service
    image: postgres:17.6-bookworm
    user: postgres
    command: postgres -c shared_buffers=1GB -c max_wal_size=4GB -c random_page_cost=1.1 -c max_connections=200 -c log_min_error_statement=panic
    environment:
      POSTGRES_USER: vuswatch
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
      POSTGRES_INITDB_ARGS: --encoding=UTF8 --locale=C
    shm_size: 1gb
    stop_grace_period: 1m
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      <<: *checks
      # Over the network, with the password: the server that sets up a new volume listens only on its socket.
      test: [CMD-SHELL, 'PGPASSWORD="$$POSTGRES_PASSWORD" psql -h postgres -U vuswatch -c "select 1"']

  # It carries only the ids of jobs that PostgreSQL holds, so it saves nothing.
  redis:
    <<: *service
    image: redis:7.4.5-alpine
    user: redis
    command: redis-server --requirepass ${REDIS_PASSWORD:?set REDIS_PASSWORD in .env} --save "" --appendonly no --maxmemory 128mb
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set REDIS_PASSWORD in .env}
    tmpfs: [/data]
    healthcheck:
      <<: *checks
      test: [CMD-SHELL, redis-cli set health ok | grep -qx OK]

  migrate:
    <<: *app
    command: vuswatch migrate
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}

  triton:
    <<: *app
    build: {context: ., dockerfile: deploy/Dockerfile, target: triton}
    command: vuswatch triton --model ${MODEL:-weijiang99/clinvarbert} --models-folder /models --host 0.0.0.0
    environment:
      VUSWATCH_TRITON_URL: 127.0.0.1:8001  # for the health check, whatever deploy/.env says
    shm_size: 1gb
    depends_on: {}
    healthcheck:
      <<: *checks
      test: [CMD, vuswatch, triton-health]
      timeout: 2m
      start_period: 15m  # the first start downloads the model

  # It doesn't wait for Triton: releases are loaded even while no model can be.
  producer:
    <<: *app
    command: vuswatch watch --model ${MODEL:-weijiang99/clinvarbert}
    volumes:
      - downloads:/data
      - model-cache:/cache
      - models:/models
    healthcheck:
      <<: *checks
      test: [CMD, vuswatch, health, producer]

  worker:
    <<: *app
    command: vuswatch worker --concurrency ${WORKER_CONCURRENCY:-2}
    stop_grace_period: 1m
    depends_on:
      <<: *migrated
      redis: {condition: service_healthy}
    healthcheck:
      <<: *checks
      test: [CMD, vuswatch, health, worker]

  web:
    <<: *app
    command: vuswatch serve --no-link --host 0.0.0.0 --port 8000
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      <<: *checks
      test: [CMD, python, -c, "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/healthz'); assert c.getresponse().status == 200"]

  prometheus:
    <<: *service
    image: prom/prometheus:v3.5.0
    user: nobody
    command: --config.file=/etc/prometheus/prometheus.yml --storage.tsdb.path=/prometheus --storage.tsdb.retention.time=400d --storage.tsdb.retention.size=5GB --web.external-url=http://127.0.0.1:9090
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - prometheus:/prometheus
      - ./deploy/prometheus:/etc/prometheus:ro
    healthcheck:
      <<: *checks
      test: [CMD, promtool, query, instant, "http://127.0.0.1:9090", up]

  alertmanager:
    <<: *service
    image: prom/alertmanager:v0.28.1
    user: nobody
    command: --config.file=/etc/alertmanager/alertmanager.yml --storage.path=/alertmanager --cluster.listen-address= --web.external-url=http://127.0.0.1:9093
    ports: ["127.0.0.1:9093:9093"]
    volumes:
      - alertmanager:/alertmanager
      - ./deploy/alertmanager:/etc/alertmanager:ro
    healthcheck:
      <<: *checks
      test: [CMD, amtool, alert, query, "--alertmanager.url=http://127.0.0.1:9093"]

  grafana:
    <<: *service
    image: grafana/grafana:12.1.1
    user: "472"
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?set GRAFANA_PASSWORD in .env}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/vuswatch.json
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - grafana:/var/lib/grafana
      - ./deploy/grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ./deploy/grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro
    healthcheck:
      <<: *checks
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]

volumes:
  postgres:
  downloads:
  model-cache:
  models:
  prometheus:
  alertmanager:
  grafana:
