"""Prints the profiles of a SQLite store as JSON Lines, knowing their type only from the config.

Usage: read_profiles.py COMPLETED_CONFIG STORE
"""

import json
import sqlite3
import sys

from google.protobuf import descriptor_pb2, descriptor_pool, json_format, message_factory
from yt import yson

config_file, store_file = sys.argv[1:]

with open(config_file, "rb") as file:
    config = yson.load(file)
parameters = config["spec"]["computations"]["profiler"]["external_state_managers"]["/profile"]["parameters"]
layout = parameters["descriptor_layout"]

# The pool starts empty, and takes a file only after all that it imports.
pool = descriptor_pool.DescriptorPool()
for proto in descriptor_pb2.FileDescriptorSet.FromString(yson.get_bytes(layout["descriptor_set"])).file:
    pool.Add(proto)
Profile = message_factory.GetMessageClass(pool.FindMessageTypeByName(layout["message_name"]))

query = 'SELECT user, CAST(message AS BLOB) FROM "//weir/examples/profiles" ORDER BY user'
for user, message in sqlite3.connect(store_file).execute(query):
    print(json.dumps({"user": user, **json_format.MessageToDict(Profile.FromString(message))}))
