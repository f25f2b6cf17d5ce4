# PostgreSQL and one Kafka broker on this machine, for trying Weir: docker compose up --wait
# Not run by Weir's tests, which have no Docker. They start the same servers with .ci/servers.
services:
  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: weir
      POSTGRES_PASSWORD: weir
      POSTGRES_DB: weir
    ports:
      - 127.0.0.1:5432:5432
    healthcheck:
      # Over TCP, since the server that sets up the database listens on its socket only.
      test: pg_isready --host 127.0.0.1 --username weir
      interval: 2s
      retries: 30

  kafka:
    image: apache/kafka:4.2.0
    ports:
      - 127.0.0.1:9092:9092
    healthcheck:
      test: /opt/kafka/bin/kafka-topics.sh --bootstrap-server localhost:9092 --list
      interval: 10s
      start_period: 1m
