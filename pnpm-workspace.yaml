packages:
  - packages/*
  - apps/*
  - scripts

# Every @effect/* package must have the very version of effect.
catalog:
  "@effect/platform-node": 4.2.1
  "@effect/sql-pg": 4.2.1
  "@effect/vitest": 4.2.1
  "@types/node": ^20.19.0
  effect: 4.2.1

# @effect/platform-node names a Redis client as a peer, which nothing here uses.
overrides:
  "@effect/platform-node>redis": "-"

# The SQLite driver and esbuild come with prebuilt binaries, and protobufjs's script only prints advice.
allowBuilds:
  "@photostructure/sqlite": false
  esbuild: false
  protobufjs: false
