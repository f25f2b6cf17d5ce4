"""Drives the official Python client against a stand-in, and prints what it saw as JSON.

Usage: official.py SCENARIO ADDRESS TOKEN
"""

import json
import socket
import sys

import yt.wrapper as yt
from yt import yson

# The client puts this name in its errors, and would ask DNS for it.
socket.getfqdn = lambda name="": "localhost"

TABLE, QUEUE, STATIC = "//home/app/state", "//home/app/queue", "//tmp/static"
CONSUMER, PRODUCER = "//home/app/consumer", "//home/app/producer"


def column(name, type_name, **more):
    optional = {"type_name": "optional", "item": type_name}
    return {"name": name, "type": type_name, "required": False, "type_v3": optional, **more}


def schema(*columns, unique_keys=False):
    return yson.to_yson_type(list(columns), attributes={"strict": True, "unique_keys": unique_keys})


STATE = schema(
    column("hash", "uint64", expression="farm_hash(id)", sort_order="ascending"),
    column("id", "string", sort_order="ascending"),
    column("count", "int64"),
    column("big", "uint64"),
    unique_keys=True,
)
EVENTS = schema(column("text", "string"))


def connect(address, token, discovery=True):
    proxy = {"url": address, "enable_proxy_discovery": discovery, "retries": {"enable": False}}
    config = {
        "backend": "http",
        "proxy": proxy,
        "apply_remote_patch_at_start": None,
        "dynamic_table_retries": {"enable": False},
        # By default, static tables are read and written in master transactions.
        "read_retries": {"enable": False, "create_transaction_and_take_snapshot_lock": False},
        "write_retries": {"enable": False, "transaction_id": "0-0-0-0"},
    }
    return yt.YtClient(token=token, config=config)


def codes(action):
    """The codes in the tree of the error that `action` raises."""

    def walk(error):
        return [error["code"], *(code for inner in error.get("inner_errors", []) for code in walk(inner))]

    try:
        action()
    except yt.YtError as error:
        return sorted(set(walk(error.simplify())) - {1})
    return None


def create_dynamic(client, path, table_schema, **attributes):
    client.create("table", path, recursive=True, attributes={"dynamic": True, "schema": table_schema, **attributes})
    client.mount_table(path, sync=True)


def cypress(client):
    client.create("map_node", "//home/app/a", recursive=True, ignore_existing=True)
    client.create("document", "//home/app/a/doc", attributes={"value": {"n": 1}})
    client.set("//home/app/a/@owner_name", "Zoë")
    client.link("//home/app/a", "//home/app/b")
    seen = {
        "attribute": client.get("//home/app/b/@owner_name"),
        "document": client.get("//home/app/b/doc"),
        "list": sorted(client.list("//home/app")),
        "exists": client.exists("//home/app/b/doc"),
    }
    client.remove("//home/app/a", recursive=True, force=True)
    return {**seen, "removed": not client.exists("//home/app/a")}


def rows(client):
    create_dynamic(client, TABLE, STATE)
    client.insert_rows(TABLE, [{"id": "é", "count": 1, "big": 2**64 - 1}, {"id": "b", "count": 2}])
    client.insert_rows(TABLE, [{"id": "é", "count": -(2**63)}], update=True)
    client.delete_rows(TABLE, [{"id": "b"}])
    found = client.lookup_rows(TABLE, [{"id": "é"}, {"id": "b"}], column_names=["count", "big"], keep_missing_rows=True)
    seen = {
        "lookup": [None if row == None else {name: str(value) for name, value in row.items()} for row in found],
        "select": list(client.select_rows(f"id from [{TABLE}] where count < {{most}}", placeholder_values={"most": 0})),
    }
    client.unmount_table(TABLE, sync=True)
    schema = client.get(TABLE + "/@schema")
    schema.append({"name": "note", "type": "string"})
    client.alter_table(TABLE, schema=schema)
    return seen


def queues(client):
    create_dynamic(client, QUEUE, EVENTS, tablet_count=2)
    client.create("queue_consumer", CONSUMER)
    client.mount_table(CONSUMER, sync=True)
    client.register_queue_consumer(QUEUE, CONSUMER, vital=True)
    client.insert_rows(QUEUE, [{"$tablet_index": 1, "text": text} for text in "abc"])
    client.advance_queue_consumer(CONSUMER, QUEUE, 1, 0, 2)
    return {
        "pull": list(client.pull_queue(QUEUE, 0, 1, max_row_count=1)),
        "consumer": list(client.pull_queue_consumer(CONSUMER, QUEUE, None, 1)),
        "total": client.get_tablet_infos(QUEUE, [1])["tablets"][0]["total_row_count"],
    }


def producers(client):
    create_dynamic(client, QUEUE, EVENTS)
    client.create("queue_producer", PRODUCER)
    client.mount_table(PRODUCER, sync=True)
    epoch = client.create_queue_producer_session(PRODUCER, QUEUE, "s")["epoch"]

    def push(*numbers):
        batch = [{"$sequence_number": number, "text": str(number)} for number in numbers]
        return client.push_queue_producer(PRODUCER, QUEUE, "s", epoch, batch)

    return [push(1, 2), push(2, 3)]


def transaction(client):
    create_dynamic(client, TABLE, STATE)
    with client.Transaction(type="tablet", timeout=30000, ping=False):
        client.insert_rows(TABLE, [{"id": "a", "count": 1}])
        own = list(client.lookup_rows(TABLE, [{"id": "a"}], keep_missing_rows=True))
    try:
        with client.Transaction(type="tablet", timeout=30000, ping=False):
            client.delete_rows(TABLE, [{"id": "a"}])
            raise InterruptedError
    except InterruptedError:
        return {"own": own}


def static(client):
    return list(client.read_table(yt.TablePath(STATIC, columns=["text"], start_index=1, end_index=3, client=client)))


def static_write(client):
    client.create("table", STATIC, recursive=True, attributes={"schema": EVENTS})
    client.write_table(STATIC, [{"text": "a"}])
    client.write_table(yt.TablePath(STATIC, append=True, client=client), [{"text": "b"}])
    return {"count": client.row_count(STATIC), "rows": list(client.read_table(STATIC))}


def conflict(client):
    """The client sends light commands to its own address, so a transaction needs one that is bound to a data proxy."""
    create_dynamic(client, TABLE, STATE)
    create_dynamic(client, QUEUE, EVENTS)
    first, second = (connect(address, client.config["token"], discovery=False) for address in sys.argv[4:6])

    def write(writer, name, meanwhile=lambda: None):
        with writer.Transaction(type="tablet") as open_transaction:
            writer.insert_rows(TABLE, [{"id": "a", "count": len(name)}])
            writer.insert_rows(QUEUE, [{"text": name}])
            writer.ping_transaction(open_transaction.transaction_id)
            meanwhile()

    def unpinned():
        with client.Transaction(type="tablet"):
            client.insert_rows(TABLE, [{"id": "b", "count": 1}])

    return {
        "loser": codes(lambda: write(first, "loser", lambda: write(second, "winner"))),
        "unpinned": codes(unpinned),
    }


def refusals(client):
    create_dynamic(client, TABLE, STATE)
    client.insert_rows(TABLE, [{"id": "a", "count": 1}, {"id": "b", "count": 2}])
    seen = {
        "token": codes(lambda: connect(client.config["proxy"]["url"], "wrong").get("//home")),
        "missing": codes(lambda: client.get("//home/nothing")),
        "computed": codes(lambda: client.insert_rows(TABLE, [{"hash": 1, "id": "a", "count": 1}])),
        "trailer": codes(lambda: list(client.select_rows(f"* from [{TABLE}]"))),
    }
    client.unmount_table(TABLE, sync=True)
    return {**seen, "unmounted": codes(lambda: list(client.lookup_rows(TABLE, [{"id": "a"}])))}


def json_rows(client):
    create_dynamic(client, TABLE, STATE)
    text = yt.JsonFormat(encode_utf8=False, encoding="utf-8")
    client.config["proxy"]["header_format"] = "json"
    client.insert_rows(TABLE, [{"id": "日本", "count": 2**53 + 1}], format=text)
    return [{**row, "count": str(row["count"])} for row in client.select_rows(f"id, count from [{TABLE}]", format=text)]


SCENARIOS = [cypress, rows, queues, producers, transaction, static, static_write, conflict, refusals, json_rows]

if __name__ == "__main__":
    scenario = next(each for each in SCENARIOS if each.__name__ == sys.argv[1])
    print(json.dumps(yson.yson_to_json(scenario(connect(*sys.argv[2:4])))))
