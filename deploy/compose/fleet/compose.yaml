# A fleet on one machine: HAProxy, two redirect nodes, an API node, a worker, PostgreSQL, Valkey and ClickHouse.
# It answers on 127.0.0.1:8080, for a proxy on the host that ends TLS.
#
#   (umask 077; printf 'DOMAIN=sho.example\nPASSWORD=%s\nADMIN_KEY=%s\n' $(openssl rand -hex 16) $(openssl rand -hex 16) > .env)
#   docker compose up --detach
#
# To serve Shlink's API too, add SHLINK_API=1 to .env.
name: shorthop-fleet

x-node: &node
  build: ../../..
  restart: unless-stopped
  environment:
    SHORTHOP_BASE_URL: https://${DOMAIN:?set DOMAIN to the host of your short links}
    SHORTHOP_ADMIN_KEY: ${ADMIN_KEY:?set ADMIN_KEY to the API key that the admin is to have}
    SHORTHOP_STORE: postgres://shorthop:${PASSWORD:?set PASSWORD to letters and digits, for the databases}@postgres:5432/shorthop
    SHORTHOP_CACHE: valkey://valkey:6379
    SHORTHOP_CLICK_STORE: clickhouse://shorthop:${PASSWORD}@clickhouse:9000/shorthop
    # HAProxy, and the gateway, which is how a proxy on the host appears to it.
    SHORTHOP_TRUSTED_PROXIES: 172.30.80.2,172.30.80.1
    SHORTHOP_SHUTDOWN_DELAY: 2s
    SHORTHOP_SHLINK_API: ${SHLINK_API:-0}
  depends_on:
    postgres: { condition: service_healthy }
    valkey: { condition: service_started }
    clickhouse: { condition: service_started }
  stop_grace_period: 1m
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

# Addresses are fixed because HAProxy looks a name up only when it starts.
# Each node has a volume of its own. On a redirect node it holds the spool of clicks that the stream has not yet taken.
services:
  redirect-1:
    <<: *node
    command: [serve, --roles=redirect]
    volumes: ["redirect-1:/data"]
    networks: { default: { ipv4_address: 172.30.80.11 } }
  redirect-2:
    <<: *node
    command: [serve, --roles=redirect]
    volumes: ["redirect-2:/data"]
    networks: { default: { ipv4_address: 172.30.80.12 } }
  api:
    <<: *node
    command: [serve, --roles=api]
    volumes: ["api:/data"]
    networks: { default: { ipv4_address: 172.30.80.21 } }
  worker:
    <<: *node
    command: [serve, --roles=worker]
    volumes: ["worker:/data"]

  haproxy:
    image: haproxy:3.2
    restart: unless-stopped
    environment:
      LISTEN: ":8080"
      REDIRECT_1: 172.30.80.11:8080
      REDIRECT_2: 172.30.80.12:8080
      API_1: 172.30.80.21:8080
      SHLINK_API: ${SHLINK_API:-0}
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["../../haproxy/haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro"]
    networks: { default: { ipv4_address: 172.30.80.2 } }

  postgres:
    image: postgres:18
    restart: unless-stopped
    environment:
      POSTGRES_USER: shorthop
      POSTGRES_PASSWORD: ${PASSWORD}
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      # Over TCP, since the server that sets up a new volume answers only on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=shorthop]
      interval: 2s
      retries: 60

  valkey:
    image: valkey/valkey:9
    restart: unless-stopped
    command: [valkey-server, --save, "", --maxmemory, 256mb, --maxmemory-policy, allkeys-lru]

  clickhouse:
    image: clickhouse/clickhouse-server:26.7
    restart: unless-stopped
    environment:
      CLICKHOUSE_DB: shorthop
      CLICKHOUSE_USER: shorthop
      CLICKHOUSE_PASSWORD: ${PASSWORD}
    volumes: ["clickhouse:/var/lib/clickhouse"]
    ulimits: { nofile: 262144 }

networks:
  default:
    ipam:
      config:
        # The containers without a fixed address get one from the upper half.
        - { subnet: 172.30.80.0/24, gateway: 172.30.80.1, ip_range: 172.30.80.128/25 }

volumes:
  redirect-1:
  redirect-2:
  api:
  worker:
  postgres:
  clickhouse:
