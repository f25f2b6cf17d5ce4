"""Prints the rows of a dynamic table as JSON Lines, with YTsaurus's official client: read_with_yt.py PROXY PATH"""

import json
import sys

import yt.wrapper as yt

proxy, path = sys.argv[1:]
client = yt.YtClient(proxy=proxy, config={"api_version": "v4", "enable_token": False})
names = [column["name"] for column in client.get(path + "/@schema")]
keys = [name for name in client.get(path + "/@key_columns") if name != "hash"]

selected = client.select_rows("* from [{}]".format(path))
for row in client.lookup_rows(path, [{name: row[name] for name in keys} for row in selected]):
    print(json.dumps({name: row[name] for name in names if name != "hash"}))
