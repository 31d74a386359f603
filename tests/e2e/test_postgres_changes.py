"""The records that the PostgreSQL source makes of each kind of table and change."""

import json

import pytest
from harness import destination, wait_until
from postgres_capture import (
    LARGE_TEXT,
    ORDERS,
    OUT,
    assert_same,
    events,
    images,
    operation,
    published,
    slots,
    start_streaming,
    table,
    to_both,
    to_file,
    unknown,
    wait_for_events,
)

MONTHS = """
    CREATE TABLE orders (id int, month int, n int, PRIMARY KEY (id, month)) PARTITION BY LIST (month);
    CREATE TABLE orders_1 PARTITION OF orders FOR VALUES IN (1);
    CREATE TABLE orders_2 (n int, month int NOT NULL, id int NOT NULL);
    ALTER TABLE orders ATTACH PARTITION orders_2 FOR VALUES IN (2);
    INSERT INTO orders VALUES (1, 1, 10), (2, 2, 20)"""


def tables(penstock):
    return [table(record) for record in penstock.records(OUT)]


@pytest.mark.parametrize("identity", ["DEFAULT", "FULL"])
def test_each_change_has_its_key_and_images(penstock, shop, identity):
    shop.run(f"{ORDERS}; ALTER TABLE orders REPLICA IDENTITY {identity}; INSERT INTO orders VALUES (1, 10)")
    to_file(penstock, shop)
    penstock.once()
    shop.run(
        "INSERT INTO orders VALUES (2, NULL); UPDATE orders SET n = 5 WHERE id = 2; DELETE FROM orders WHERE id = 1"
    )
    penstock.once()

    is_full = identity == "FULL"
    assert events(penstock) == [("snapshot", 1), ("create", 2), ("update", 2), ("delete", 1)]
    assert images(penstock) == [{"id": 1, "n": 10}, {"id": 2, "n": None}, {"id": 2, "n": 5}, None]
    old = [{"id": 2, "n": None}, {"id": 1, "n": 10}] if is_full else [None, {"id": 1}]
    assert images(penstock, "before") == [None, None, *old]
    assert unknown(penstock.records(OUT)[-1], "before") == ([] if is_full else ["n"])


def test_metadata_names_the_transaction_its_commit_time_and_its_place_in_the_log(penstock, new_server):
    shop = new_server(track_commit_timestamp="on").new_database()
    shop.run(f"{ORDERS}; INSERT INTO orders VALUES (1)")
    to_file(penstock, shop)
    penstock.once()
    places = []
    with shop.connect() as connection:
        for sql in ["BEGIN", "INSERT INTO orders VALUES (2)", "INSERT INTO orders VALUES (3)", "COMMIT"]:
            connection.execute(sql)
            places.append(connection.execute("SELECT pg_current_wal_insert_lsn() - '0/0'").fetchone()[0])
    penstock.once()

    copied, *changes = (record["metadata"] for record in penstock.records(OUT))
    assert (copied["opencdc.collection"], copied["penstock.schema"]) == ("orders", "public")
    assert not {"opencdc.createdAt", "postgres.txId", "postgres.lsn", "postgres.commitLsn"} & copied.keys()
    [(transaction, committed)] = shop.rows(
        "SELECT xmin::text, to_char(pg_xact_commit_timestamp(xmin), 'US') FROM orders WHERE id = 2"
    )
    seconds = shop.value(
        "SELECT extract(epoch FROM date_trunc('second', pg_xact_commit_timestamp(xmin)))::int8 FROM orders WHERE id = 2"
    )
    assert len(changes) == 2
    for index, change in enumerate(changes):
        assert (change["opencdc.collection"], change["penstock.schema"]) == ("orders", "public")
        assert change["postgres.txId"] == transaction
        assert change["opencdc.createdAt"] == f"{seconds}{committed}000"
        assert places[index] <= shop.value("SELECT %s::pg_lsn - '0/0'", change["postgres.lsn"]) < places[index + 1]
        assert places[2] <= shop.value("SELECT %s::pg_lsn - '0/0'", change["postgres.commitLsn"]) < places[3]
    assert len({record["position"] for record in penstock.records(OUT)}) == 3


def test_nothing_that_was_rolled_back_is_sent(penstock, shop):
    shop.run(ORDERS)
    to_file(penstock, shop, url=shop.url + "?options=-clogical_decoding_work_mem%3D64kB")
    penstock.once()
    many = "INSERT INTO orders SELECT generate_series(100, 5000)"
    shop.run(f"BEGIN; {many}; ROLLBACK")
    shop.run(f"""
        BEGIN; INSERT INTO orders VALUES (1);
        SAVEPOINT undone; {many}; TRUNCATE orders; ROLLBACK TO undone;
        SAVEPOINT kept; INSERT INTO orders VALUES (2); RELEASE kept; COMMIT""")
    penstock.once()
    assert events(penstock) == [("create", 1), ("create", 2)]


@pytest.mark.parametrize("identity", ["DEFAULT", "FULL"])
def test_large_values_of_any_type_survive_an_update_that_leaves_them_alone(penstock, shop, copy, identity):
    shop.run(f"""
        CREATE TABLE orders (id int PRIMARY KEY, n int, a text, b jsonb, c bytea, d int[], e uuid[]);
        ALTER TABLE orders REPLICA IDENTITY {identity};
        INSERT INTO orders SELECT 1, 1, {LARGE_TEXT}, to_jsonb({LARGE_TEXT}), decode({LARGE_TEXT}, 'hex'),
            array_agg(hashint4(g)), array_agg(md5(g::text)::uuid) FROM generate_series(1, 5000) g""")
    to_both(penstock, shop, copy)
    penstock.once()
    shop.run("UPDATE orders SET n = 2")
    penstock.once()

    assert_same(shop, copy, "orders")
    copied, updated = images(penstock)
    is_full = identity == "FULL"
    assert updated == (copied if is_full else {"id": 1}) | {"n": 2}
    assert unknown(penstock.records(OUT)[1], "after") == ([] if is_full else list("abcde"))


def test_a_changed_key_is_a_delete_and_a_create(penstock, shop, copy):
    shop.run(f"{ORDERS}; INSERT INTO orders VALUES (2, 7)")
    to_both(penstock, shop, copy)
    penstock.once()
    shop.run("UPDATE orders SET id = 20")
    penstock.once()
    assert events(penstock) == [("snapshot", 2), ("delete", 2), ("create", 20)]
    assert ["penstock.keyChange" in record["metadata"] for record in penstock.records(OUT)] == [False, True, True]
    assert copy.dump("orders") == ["(20,7)"]


def test_a_changed_key_beside_an_unknown_value_stays_one_update(penstock, shop, copy):
    shop.run(f"CREATE TABLE orders (id int PRIMARY KEY, note text); INSERT INTO orders VALUES (2, {LARGE_TEXT})")
    to_both(penstock, shop, copy)
    penstock.once()
    shop.run("UPDATE orders SET id = 20")
    penstock.once()
    assert events(penstock) == [("snapshot", 2), ("update", 20)]
    assert penstock.records(OUT)[1]["payload"] == {"before": {"id": 2}, "after": {"id": 20}}
    assert_same(shop, copy, "orders")


def test_a_key_that_is_stored_out_of_line_is_known_in_an_update(penstock, shop, copy):
    shop.run(
        f"CREATE TABLE orders (id text PRIMARY KEY, n int); INSERT INTO orders VALUES (left({LARGE_TEXT}, 2500), 1)"
    )
    to_both(penstock, shop, copy)
    penstock.once()
    shop.run("UPDATE orders SET n = 2")
    penstock.once()
    key = shop.value("SELECT id FROM orders")
    assert events(penstock) == [("snapshot", key), ("update", key)]
    assert_same(shop, copy, "orders")


def test_the_key_is_the_index_of_the_replica_identity(penstock, shop):
    shop.run("""
        CREATE TABLE orders (id int PRIMARY KEY, code text NOT NULL, n int);
        CREATE UNIQUE INDEX by_code ON orders (code) INCLUDE (n);
        ALTER TABLE orders REPLICA IDENTITY USING INDEX by_code; INSERT INTO orders VALUES (1, 'a')""")
    to_file(penstock, shop)
    penstock.once()
    shop.run("UPDATE orders SET id = 2; DELETE FROM orders")
    penstock.once()
    assert [(operation(record), record["key"]) for record in penstock.records(OUT)] == [
        (name, {"code": "a"}) for name in ("snapshot", "update", "delete")
    ]


def test_a_change_to_one_of_several_equal_rows_leaves_the_others(penstock, shop, copy):
    shop.run("""
        CREATE TABLE orders (n int, note text); ALTER TABLE orders REPLICA IDENTITY FULL;
        INSERT INTO orders VALUES (1, 'x'), (1, 'x'), (2, NULL), (2, NULL)""")
    to_both(penstock, shop, copy)
    penstock.once()
    shop.run("DELETE FROM orders WHERE ctid = '(0,1)'; UPDATE orders SET n = 3 WHERE ctid = '(0,3)'")
    penstock.once()
    assert [record["key"] for record in penstock.records(OUT)] == [None] * 6
    assert copy.dump("orders") == ["(1,x)", "(2,)", "(3,)"]


def test_a_truncate_is_sent_for_each_table_in_its_place(penstock, shop, copy):
    shop.run("CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE b (id int PRIMARY KEY); CREATE TABLE other ()")
    to_both(penstock, shop, copy, ["a", "b"])
    penstock.once()
    shop.run("INSERT INTO a VALUES (1); INSERT INTO b VALUES (2); TRUNCATE a, other, b; INSERT INTO a VALUES (3)")
    penstock.once()
    assert events(penstock) == [("create", 1), ("create", 2), ("truncate", None), ("truncate", None), ("create", 3)]
    assert tables(penstock) == ["a", "b", "a", "b", "a"]
    assert_same(shop, copy, "a", "b")


def test_a_generated_column_is_in_both_phases_or_in_neither(penstock, shop):
    shop.run("""
        CREATE TABLE orders (id int PRIMARY KEY, twice int GENERATED ALWAYS AS (id * 2) STORED, n int);
        INSERT INTO orders (id, n) VALUES (1, 5)""")
    to_file(penstock, shop)
    penstock.once()
    shop.run("INSERT INTO orders (id, n) VALUES (2, 5)")
    penstock.once()
    has_it = shop.server.version >= 18
    assert images(penstock) == [{"id": id, "n": 5} | ({"twice": id * 2} if has_it else {}) for id in (1, 2)]


def test_each_change_has_the_columns_of_its_own_time(penstock, shop):
    shop.run(ORDERS)
    to_file(penstock, shop)
    penstock.once()
    shop.run("INSERT INTO orders VALUES (1, 10)")
    shop.run("ALTER TABLE orders ADD note text; INSERT INTO orders VALUES (2, 20, 'b')")
    shop.run("""
        ALTER TABLE orders DROP n; INSERT INTO orders VALUES (3, '30');
        ALTER TABLE orders ALTER note TYPE int USING length(note); INSERT INTO orders VALUES (4, 40);
        ALTER TABLE orders RENAME note TO n; INSERT INTO orders VALUES (5, 50)""")
    penstock.once()
    assert images(penstock) == [
        {"id": 1, "n": 10},
        {"id": 2, "n": 20, "note": "b"},
        {"id": 3, "note": "30"},
        {"id": 4, "note": 40},
        {"id": 5, "n": 50},
    ]


def test_a_change_keeps_its_key_when_the_key_column_is_renamed_later(penstock, shop):
    shop.run(f"{ORDERS}; ALTER TABLE orders REPLICA IDENTITY FULL")
    to_file(penstock, shop)
    penstock.once()
    shop.run("INSERT INTO orders VALUES (1, 10)")
    shop.run("ALTER TABLE orders RENAME id TO code; INSERT INTO orders VALUES (2, 20)")
    penstock.once()
    assert [record["key"] for record in penstock.records(OUT)] == [{"id": 1}, {"code": 2}]


def test_changes_to_a_table_that_was_dropped_since_still_arrive(penstock, shop):
    shop.run("CREATE TYPE mood AS ENUM ('calm'); CREATE TABLE orders (id int PRIMARY KEY, mood mood)")
    to_file(penstock, shop, "*")
    penstock.once()
    shop.run("INSERT INTO orders VALUES (1, 'calm')")
    shop.run("DROP TABLE orders; DROP TYPE mood")
    penstock.once()
    assert images(penstock) == [{"id": 1, "mood": "calm"}]


def test_partitions_present_and_future_arrive_under_their_table(penstock, shop, copy):
    shop.run(MONTHS)
    to_both(penstock, shop, copy, "*", **{"snapshot.workers": 1})
    running = start_streaming(penstock)
    shop.run("CREATE TABLE orders_3 PARTITION OF orders FOR VALUES IN (3)")
    shop.run("""
        INSERT INTO orders VALUES (3, 3, 30), (4, 2, 40); UPDATE orders SET n = 21 WHERE id = 2;
        UPDATE orders SET month = 2 WHERE id = 1; DELETE FROM orders WHERE id = 4""")
    changes = [("create", 3), ("create", 4), ("update", 2), ("delete", 1), ("create", 1), ("delete", 4)]
    wait_for_events(penstock, running, [("snapshot", 1), ("snapshot", 2), *changes])
    assert set(tables(penstock)) == {"orders"}
    shop.wait_to_match(copy, "orders")


@pytest.mark.parametrize(
    "change",
    [
        "TRUNCATE orders_1",
        "DROP TABLE orders_1",
        "ALTER TABLE orders DETACH PARTITION orders_1",
        """CREATE TABLE orders_3 PARTITION OF orders FOR VALUES IN (3); INSERT INTO orders VALUES (3, 3, 30); COMMIT;
           TRUNCATE orders_3""",
    ],
    ids=["truncate", "drop", "detach", "new"],
)
def test_a_table_whose_partition_lost_its_rows_is_copied_again(penstock, shop, copy, change):
    shop.run(MONTHS)
    to_both(penstock, shop, copy)
    penstock.once()
    shop.run(change)
    assert "is copied again, since a partition was" in penstock.once().stderr
    assert_same(shop, copy, "orders")
    assert "copied again" not in penstock.once().stderr


def test_a_partitions_truncate_is_noticed_while_streaming(penstock, shop, copy):
    shop.run(MONTHS)
    to_both(penstock, shop, copy)
    start_streaming(penstock)
    shop.run("TRUNCATE orders_1; INSERT INTO orders VALUES (3, 1, 30)")
    shop.wait_to_match(copy, "orders")


def test_with_no_snapshots_a_partitions_truncate_is_warned_of_until_the_table_is_copied(penstock, shop, copy):
    shop.run(MONTHS)
    to_both(penstock, shop, copy, snapshotMode="never")
    penstock.once()
    shop.run("INSERT INTO orders VALUES (3, 1, 30); TRUNCATE orders_1")
    for _ in range(2):
        assert "destinations may keep rows" in penstock.once().stderr
    assert events(penstock) == [("create", 3)]
    penstock("pipelines", "snapshot", "pipeline.yaml", "orders")
    penstock.once()
    assert_same(shop, copy, "orders")
    assert "destinations may keep rows" not in penstock.once().stderr


def test_a_new_snapshot_catches_up_with_an_attached_partition(penstock, shop, copy):
    shop.run(MONTHS)
    to_both(penstock, shop, copy)
    penstock.once()
    shop.run("""
        CREATE TABLE orders_3 (LIKE orders); INSERT INTO orders_3 VALUES (3, 3, 30);
        ALTER TABLE orders ATTACH PARTITION orders_3 FOR VALUES IN (3)""")
    penstock("pipelines", "snapshot", "pipeline.yaml", "orders")
    penstock.once()
    assert copy.dump("orders") == ["(1,1,10)", "(2,2,20)", "(3,3,30)"]


def test_a_partition_that_lacks_its_tables_full_identity_is_named(penstock, shop):
    shop.run(f"{MONTHS}; ALTER TABLE orders REPLICA IDENTITY FULL; ALTER TABLE orders_1 REPLICA IDENTITY FULL")
    to_file(penstock, shop)
    refusal = penstock.once(expect=2).stderr
    assert "orders_1" not in refusal
    assert "orders_2" in refusal
    shop.run(refusal.split("`")[1])
    penstock.once()
    shop.run("DELETE FROM orders WHERE id = 2")
    penstock.once()
    assert images(penstock, "before")[-1] == {"id": 2, "month": 2, "n": 20}


def test_a_new_partition_that_lacks_the_full_identity_makes_no_false_nulls(penstock, shop, copy):
    shop.run("""
        CREATE TABLE orders (id int PRIMARY KEY, n int, note text) PARTITION BY RANGE (id);
        CREATE TABLE low PARTITION OF orders FOR VALUES FROM (0) TO (10);
        ALTER TABLE orders REPLICA IDENTITY FULL; ALTER TABLE low REPLICA IDENTITY FULL""")
    to_both(penstock, shop, copy)
    running = start_streaming(penstock)
    shop.run(f"""
        CREATE TABLE high PARTITION OF orders DEFAULT;
        INSERT INTO orders VALUES (11, 5, {LARGE_TEXT}), (15, 6, 'x');
        UPDATE orders SET id = 12 WHERE id = 11; DELETE FROM orders WHERE id = 15""")
    wait_for_events(penstock, running, [("create", 11), ("create", 15), ("update", 12), ("delete", 15)])
    wait_until(lambda: copy.dump("orders", "id") == ["(12)"], lambda: running.stderr)
    assert copy.dump("orders", "n, md5(note)") == shop.dump("orders", "n, md5(note)")
    assert unknown(penstock.records(OUT)[-1], "before") == ["n", "note"]


@pytest.mark.parametrize(
    ("partition", "message"),
    [
        (
            """CREATE TABLE part PARTITION OF orders DEFAULT; ALTER TABLE part ALTER n SET NOT NULL;
                CREATE UNIQUE INDEX by_n ON part (n); ALTER TABLE part REPLICA IDENTITY USING INDEX by_n""",
            "lacks the key",
        ),
        ("CREATE UNLOGGED TABLE part PARTITION OF orders DEFAULT", "not logged"),
    ],
    ids=["identity on other columns", "unlogged"],
)
def test_a_partition_whose_changes_cannot_be_followed_is_refused_with_sql_that_cures_it(
    penstock, shop, copy, partition, message
):
    shop.run(f"{ORDERS} PARTITION BY RANGE (id); {partition}; INSERT INTO orders VALUES (1, 1)")
    to_both(penstock, shop, copy)
    assert message in penstock("doctor", "pipeline.yaml", expect=1).stdout
    stderr = penstock.once(expect=2).stderr
    assert message in stderr
    assert published(shop) == []
    shop.run(stderr.split("`")[1])
    penstock.once()
    shop.run("UPDATE orders SET id = 2")
    penstock.once()
    assert_same(shop, copy, "orders")


def test_tables_that_are_not_selected_are_not_published(penstock, shop):
    shop.run(f"""
        {ORDERS}; CREATE TABLE heir () INHERITS (orders); CREATE TABLE notes (n int);
        INSERT INTO orders VALUES (1); INSERT INTO heir VALUES (2); INSERT INTO notes VALUES (3)""")
    to_file(penstock, shop)
    penstock.once()
    shop.run("UPDATE notes SET n = 4; UPDATE orders SET n = 4")
    penstock.once()
    assert published(shop) == ["orders"]
    assert events(penstock) == [("snapshot", 1), ("update", 1)]


@pytest.mark.parametrize(
    "definition",
    [
        "(id int)",
        "(id int PRIMARY KEY DEFERRABLE)",
        "(id int PRIMARY KEY); ALTER TABLE orders REPLICA IDENTITY NOTHING",
    ],
    ids=["no key", "deferrable key", "identity nothing"],
)
def test_a_table_with_no_replica_identity_is_refused_before_it_is_published(penstock, shop, definition):
    shop.run(f"CREATE TABLE orders {definition}; INSERT INTO orders VALUES (1)")
    to_file(penstock, shop)
    refusal = penstock.once(expect=2).stderr
    assert "updates and deletes would fail" in refusal
    assert (published(shop), slots(shop)) == ([], [])
    shop.run(refusal.split("`")[1])
    penstock.once()
    shop.run("UPDATE orders SET id = 2")
    assert images(penstock) == [{"id": 1}]


def test_odd_names_read_the_same_in_both_phases(penstock, shop, copy):
    names = {
        "Order Items": ("public", "Order Items", '"Order Items"'),
        '"a.b"."c"': ("a.b", "c", '"a.b".c'),
        "public.c": ("public", "c", "c"),
        "SELECT": ("public", "select", '"select"'),
        'it\'s "größe"\\': ("public", 'it\'s "größe"\\', '"it\'s ""größe""\\"'),
    }
    shop.run('CREATE SCHEMA "a.b"')
    for _, _, sql in names.values():
        shop.run(
            f'CREATE TABLE {sql} ("Id" int PRIMARY KEY, id int, "x ""y"".z" int); INSERT INTO {sql} VALUES (1, 2, 3)'
        )
    to_both(penstock, shop, copy, list(names), **{"logrepl.publicationName": 'My "pub", it\'s'})
    penstock.once()
    shop.run(";".join(f"UPDATE {sql} SET id = id" for _, _, sql in names.values()))
    penstock.once()

    records = penstock.records(OUT)
    assert sorted((each["metadata"]["penstock.schema"], table(each), operation(each)) for each in records) == sorted(
        (schema, name, phase) for schema, name, _ in names.values() for phase in ("snapshot", "update")
    )
    assert images(penstock) == [{"Id": 1, "id": 2, 'x "y".z': 3}] * 10
    assert [record["key"] for record in records] == [{"Id": 1}] * 10
    assert_same(shop, copy, *(sql for _, _, sql in names.values()))


def test_a_publication_that_leaves_out_changes_is_refused(penstock, shop):
    shop.run(f"{ORDERS}; CREATE PUBLICATION conduitpub FOR TABLE orders WITH (publish = 'insert')")
    to_file(penstock, shop)
    assert "leaves out some kinds of change" in penstock.once(expect=2).stderr


@pytest.mark.parametrize("narrowing", ["(id)", "WHERE (id > 5)"])
def test_a_publication_of_only_some_columns_or_rows_is_refused(penstock, shop, narrowing):
    if shop.server.version < 15:
        pytest.skip("column lists and row filters need version 15")
    shop.run(f"{ORDERS}; CREATE PUBLICATION conduitpub FOR TABLE orders {narrowing}")
    to_file(penstock, shop)
    assert "only some rows or columns" in penstock.once(expect=2).stderr


def test_a_misspelt_table_is_refused_with_the_nearest_name(penstock, shop):
    shop.run(ORDERS)
    to_file(penstock, shop, "ordrs")
    assert 'did you mean "orders"' in penstock.once(expect=2).stderr
    assert slots(shop) == []


@pytest.mark.parametrize("selection", ["a,b", "*"])
def test_conduits_settings_work_unchanged(penstock, shop, selection):
    shop.run("CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE b (id int PRIMARY KEY); INSERT INTO a VALUES (1)")
    settings = {
        "url": shop.url,
        "tables": selection,
        "snapshotMode": "initial",
        "snapshot.fetchSize": "50000",
        "cdcMode": "logrepl",
        "logrepl.autoCleanup": "true",
        "logrepl.withAvroSchema": "true",
    }
    source = {"id": "in", "type": "source", "plugin": "builtin:postgres", "settings": settings}
    penstock.pipeline(source, destination(OUT))
    penstock.once()
    shop.run("INSERT INTO b VALUES (2)")
    penstock.once()
    assert events(penstock) == [("snapshot", 1), ("create", 2)]
    assert tables(penstock) == ["a", "b"]
    assert all(record["metadata"]["opencdc.readAt"].isdigit() for record in penstock.records(OUT))
    assert slots(shop) == ["conduitslot"]
    assert shop.rows("SELECT pubname FROM pg_publication") == [("conduitpub",)]


def test_a_preview_shows_rows_and_leaves_no_slot_or_publication(penstock, shop):
    shop.run(f"{ORDERS}; INSERT INTO orders VALUES (1, 4711)")
    to_file(penstock, shop)
    assert "4711" in json.dumps(json.loads(penstock("preview", "pipeline.yaml", "--json").stdout))
    assert slots(shop) == []
    assert shop.rows("SELECT pubname FROM pg_publication") == []
    assert penstock.lines(OUT) == []
