# PostgreSQL and one Kafka broker on this machine, for trying Weir: docker compose up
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

  kafka:
    image: apache/kafka:4.2.0
    ports:
      - 127.0.0.1:9092:9092
