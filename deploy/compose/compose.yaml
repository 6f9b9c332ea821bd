# Two replicas behind HAProxy, watched by Prometheus and Grafana. Every port is published on loopback only.
name: tokend

x-replica: &replica
  build: ../..
  environment:
    # Safe only while HAProxy's port is on loopback. Remove it before you publish that more widely.
    TOKEND_NO_AUTH: "true"
    # From your shell or `.env`. Keys that are set are always demanded.
    TOKEND_API_KEYS:
    # HAProxy notices within two failed checks, a second apart.
    TOKEND_DRAIN_SECONDS: 3
    TOKEND_STOP_SECONDS: 20
    TOKEND_WATCH_SECONDS: 5
  # Longer than the drain and the stop together.
  stop_grace_period: 25s
  volumes:
    - ../../config:/config:ro
    - downloads:/var/cache/tokend
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped

services:
  tokend-1: *replica
  tokend-2: *replica

  haproxy:
    image: haproxy:lts-alpine
    ports: ["127.0.0.1:8080:8080"]
    volumes:
      - ./haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro
    depends_on: [tokend-1, tokend-2]
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ../monitoring/alerts.yml:/etc/prometheus/alerts.yml:ro
      - metrics:/prometheus
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.1.0
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboard.json
    volumes:
      - ./grafana.yml:/etc/grafana/provisioning/datasources/prometheus.yml:ro
      - ../monitoring/dashboard.json:/etc/grafana/dashboard.json:ro
    restart: unless-stopped

volumes:
  downloads:
  metrics:
