"""The `postgres` destination: what records do to tables."""

import json
import random
import re

import psycopg
import pytest
from harness import source, wait_until, wrapped
from postgres_writing import ITEMS, KEEP_GOING, change, create, deliver, refused


@pytest.mark.parametrize(
    ("changes", "rows"),
    [
        pytest.param([create(1, a="x"), create(1, a="y")], ["(1,y,5)"], id="the later of two upserts wins"),
        pytest.param([change("snapshot", 1, {"id": 1, "n": 6})], ["(1,old,6)"], id="a snapshot row is an upsert"),
        pytest.param(
            [change("update", 1, {"id": 1, "a": "x"}), change("delete", 1), create(1, a="y")],
            ["(1,y,)"],
            id="update, delete and insert of one key",
        ),
        pytest.param([change("update", 2, {"id": 2, "a": "x"})], ["(1,old,5)", "(2,x,)"], id="an update upserts"),
        pytest.param([change("update", 1, {"id": 1, "n": 6}, unknown=["a"])], ["(1,old,6)"], id="unknown stays"),
        pytest.param([change("update", 1, {"id": 1, "a": None})], ["(1,,5)"], id="null is written"),
        pytest.param([change("update", 2, {"id": 2, "a": "x", "n": 1}, {"id": 1})], ["(2,x,1)"], id="a row moves"),
        pytest.param(
            [change("update", 2, {"id": 2, "n": 6}, {"id": 1}, unknown=["a"])],
            ["(2,old,6)"],
            id="a row moves with its unknown column",
        ),
        pytest.param(
            [change("update", 2, {"id": 2, "n": 6}, {"id": 1})],
            ["(2,old,6)"],
            id="a row moves with a column that the record lacks",
        ),
        pytest.param([change("delete", 1), change("delete", 9)], [], id="a delete needs no row"),
        pytest.param([change("create", 1, {"id": 2, "a": "x"})], ["(1,x,5)"], id="the key wins over the row"),
        pytest.param([change("create", 2, {"a": "x"})], ["(1,old,5)", "(2,x,)"], id="the key completes the row"),
        pytest.param([create("01", a="x"), create(1, a="y"), create("1", n=7)], ["(1,y,7)"], id="spellings of a key"),
    ],
)
def test_changes_with_a_key(penstock, copy, changes, rows):
    copy.run(ITEMS + "; INSERT INTO t VALUES (1, 'old', 5)")
    deliver(penstock, copy, changes)
    assert copy.dump("t") == rows


def test_changes_with_no_key_touch_one_of_several_equal_rows(penstock, copy):
    copy.run("CREATE TABLE t (a text, j json)")
    row, other = {"a": None, "j": {"x": 1}}, {"a": "", "j": None}
    creates = [change("create", after=row)] * 4
    deliver(penstock, copy, creates)
    deliver(penstock, copy, [*creates, change("update", after=other, before=row), change("delete", before=row)])
    assert copy.rows("SELECT * FROM t ORDER BY a") == [("", None), (None, {"x": 1}), (None, {"x": 1})]


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (change("update", after={"id": 1}), "neither a key nor the whole old row"),
        (change("delete"), "neither a key nor the whole old row"),
        (change("update", 9, {"id": 9, "n": 1}, unknown=["a"]), "its row is not in the table"),
        (change("create", 9, {"id": 9}, unknown=["a"]), "a new row needs a value"),
        (change("create", {"id": None}, {"a": "x"}), 'key column "id" has no value'),
        (change("create", after={}), "no fields"),
        (wrapped({"id": 9}), "names no table"),
        (create(9, other=1), 'no column "other"'),
        (create(9, table="x" * 64), "63 bytes"),
        (create(9, a="x", A="y"), 'two fields fit column "a"'),
    ],
    ids=lambda value: "" if value.startswith("{") else value,
)
def test_a_record_that_cannot_be_applied_fails_alone(penstock, copy, bad, reason):
    copy.run(ITEMS)
    deliver(penstock, copy, [create(1), bad, create(2)], KEEP_GOING)
    assert copy.dump("t", "id") == ["(1)", "(2)"]
    assert list(refused(penstock)) == [2]
    assert reason in refused(penstock)[2]


def test_a_keyless_table_with_a_column_of_another_type_is_not_scanned_for_each_update(penstock, shop, copy):
    shop.run("CREATE TABLE t (id int, day date); ALTER TABLE t REPLICA IDENTITY FULL")
    shop.run("INSERT INTO t SELECT n, '2024-01-31' FROM generate_series(1, 1000) n")
    copy.run("CREATE TABLE t (id int, day timestamp)")
    penstock.pipeline(shop.source("t"), copy.destination())
    penstock.once()
    shop.run("UPDATE t SET id = -id WHERE id <= 300")
    penstock.once()
    statistics = "FROM pg_stat_user_tables WHERE relname = 't'"
    wait_until(lambda: copy.value(f"SELECT n_tup_del + n_tup_upd {statistics}") >= 300)
    assert copy.value(f"SELECT seq_scan {statistics}") < 30
    assert copy.dump("t", "id, day::date") == shop.dump("t")


def test_a_keyless_row_is_removed_whichever_of_its_columns_are_null(penstock, copy):
    copy.run("CREATE TABLE t (a int, b text, c int)")
    copy.run("INSERT INTO t VALUES (NULL, 'x', 1), (1, NULL, 1), (1, 'x', 1), (NULL, 'x', 2), (2, 'y', 2)")
    gone = [{"a": None, "b": "x", "c": 1}, {"a": 1, "b": None, "c": 1}, {"a": 2, "b": "y", "c": 2}]
    deliver(penstock, copy, [change("delete", before=row) for row in gone])
    assert sorted(copy.dump("t")) == ["(,x,2)", "(1,x,1)"]


def test_more_empty_tables_are_created_than_one_transaction_can_lock(penstock, shop, new_server):
    small = new_server(max_locks_per_transaction=10, max_connections=20, max_wal_senders=0, shared_buffers="1MB")
    copy = small.new_database()
    shop.run("; ".join(f"CREATE TABLE t{number} (id int PRIMARY KEY, a text)" for number in range(600)))
    penstock.pipeline(shop.source("t*"), copy.destination())
    penstock.once()
    assert copy.value("SELECT count(*) FROM pg_tables WHERE tablename ~ '^t' AND schemaname = 'public'") == 600


def test_raw_data_is_a_row_if_it_is_a_json_object(penstock, copy):
    copy.run("CREATE TABLE t (id int, price numeric)")
    penstock.write("in.jsonl", '{"id":1,"price":1.10}\n[1]\nwords\n{"id":1,"price":2.50}\n')
    penstock.pipeline(source("in.jsonl"), copy.destination(table="t"), dead_letters=KEEP_GOING)
    penstock.once()
    assert copy.dump("t") == ["(1,1.10)", "(1,2.50)"]
    assert sorted(refused(penstock)) == [2, 3]


def test_a_field_finds_the_column_that_differs_only_in_case(penstock, copy):
    copy.run('CREATE TABLE t (id int PRIMARY KEY, "Name" text, "aB" text, "Ab" text)')
    changes = [change("create", {"ID": 1}, {"ID": 1, "NAME": "x", "Ab": "y"}), create(2, ab="which")]
    deliver(penstock, copy, changes, KEEP_GOING)
    assert copy.dump("t") == ["(1,x,,y)"]
    assert list(refused(penstock)) == [2]


@pytest.mark.parametrize("count", [3, 300], ids=["upserted", "loaded"])
def test_identity_values_are_kept_and_generated_columns_are_not_written(penstock, copy, count):
    copy.run(
        "CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, n int, "
        "twice int GENERATED ALWAYS AS (n * 2) STORED)"
    )
    creates = [create(1000 + n, n=n, twice=-1) for n in range(count)]
    deliver(penstock, copy, creates)
    deliver(penstock, copy, [*creates, change("update", 1000, {"id": 1000, "n": 50, "twice": -1})])
    expected = [(1000, 50, 100)] + [(1000 + n, n, 2 * n) for n in range(1, count)]
    assert copy.rows("SELECT * FROM t ORDER BY id") == expected


def test_more_values_than_a_statement_has_parameters(penstock, copy):
    names = [f"c{n}" for n in range(11)]
    copy.run(f"CREATE TABLE t (id int PRIMARY KEY, {' int, '.join(names)} int)")
    deliver(penstock, copy, [change("update", n, {"id": n} | dict.fromkeys(names, n)) for n in range(10_000)])
    assert copy.value("SELECT count(*) FROM t WHERE c0 = id AND c10 = id") == 10_000


def test_a_run_of_inserts_is_loaded_by_copy_and_is_still_an_upsert(penstock, copy):
    copy.run(ITEMS + "; ALTER TABLE t ADD how text DEFAULT left(current_query(), 4)")
    odd = "tab\t line\n return\r \\N \\. 'é\""
    creates = [create(n, a=odd) for n in range(200)]
    deliver(penstock, copy, creates)
    assert copy.rows("SELECT a, how, count(*) FROM t GROUP BY 1, 2") == [(odd, "COPY", 200)]
    deliver(penstock, copy, creates + [create(n, a=odd * 2) for n in range(100, 300)])
    assert copy.rows("SELECT a, count(*) FROM t GROUP BY 1 ORDER BY 1") == [(odd, 100), (odd * 2, 200)]


def test_a_trigger_sees_every_change_in_order(penstock, copy):
    copy.run(f"""{ITEMS}; CREATE TABLE seen (place serial, what text);
        CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS
          $$BEGIN INSERT INTO seen (what) VALUES (TG_OP || coalesce(NEW.id, OLD.id)); RETURN NULL; END$$;
        CREATE TRIGGER note AFTER INSERT OR UPDATE OR DELETE ON t FOR EACH ROW EXECUTE FUNCTION note()""")
    deliver(penstock, copy, [create(2), create(1, n=1), create(1, n=2), change("delete", 2), create(2), create(3)])
    seen = copy.value("SELECT string_agg(what, ' ' ORDER BY place) FROM seen")
    assert seen == "INSERT2 INSERT1 UPDATE1 DELETE2 INSERT2 INSERT3"


def test_a_table_with_no_unique_key_on_the_records_key_stops_with_sql_that_adds_one(penstock, copy):
    copy.run("CREATE TABLE t (id int, a text, UNIQUE (id, a))")
    stderr = deliver(penstock, copy, [create(1), create(1, a="x")], KEEP_GOING, expect=1).stderr
    assert 'no unique key on "id"' in stderr
    copy.run(re.search("run `(.*?)`", stderr)[1])
    penstock.once()
    assert copy.dump("t") == ["(1,x)"]


COLUMNS = "a text DEFAULT 'none', n int CHECK (n >= 0)"
LAYOUTS = {
    "plain": {"t": f"id int PRIMARY KEY, {COLUMNS}"},
    "keyless": {"t": f"id int, {COLUMNS}"},
    "second unique key": {"t": f"id int PRIMARY KEY, {COLUMNS}, UNIQUE (n)"},
    "foreign key": {
        "t": f"id int PRIMARY KEY, {COLUMNS}",
        "child": f"id int PRIMARY KEY, {COLUMNS} REFERENCES t ON UPDATE CASCADE",
    },
}


class OneAtATime:
    """Makes up changes, and applies each by itself as the manual describes it."""

    def __init__(self, connection, seed, spells_freely, breaks_rules):
        self.connection = connection
        self.random = random.Random(seed)
        self.spells_freely = spells_freely
        self.breaks_rules = breaks_rules
        self.lines = []
        self.refused = []
        self.run_ends = []

    def add(self, line, *statements):
        self.lines.append(line)
        try:
            with self.connection.transaction():
                for sql, values in statements:
                    count = self.connection.execute(sql, list(values)).rowcount
                    if count == 0 and sql.startswith("UPDATE"):
                        raise LookupError
        except (psycopg.IntegrityError, LookupError):
            self.refused.append(len(self.lines))

    def is_replaced(self, line):
        """Whether a later change of the same run concerns its key."""
        end = min(end for end in self.run_ends if end >= line)
        record, *later = map(json.loads, self.lines[line - 1 : end])
        keys = [key for each in later for key in (each["key"], each["payload"]["before"]) if key]
        return int(record["key"]["id"]) in [int(key["id"]) for key in keys]

    def spelled(self, number):
        return self.random.choice([number, str(number), f"0{number}"]) if self.spells_freely else number

    def fields(self, whole=False):
        breaks = self.breaks_rules and self.random.random() < 0.1
        row = {"a": self.random.choice(["x", "y", "", None]), "n": -1 if breaks else self.random.randrange(12)}
        return {name: value for name, value in row.items() if whole or self.random.random() < 0.75}

    @staticmethod
    def insert(table, row, conflict=""):
        return (
            f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join(['%s'] * len(row))}) {conflict}",
            row.values(),
        )

    def add_keyed(self, table):
        present = [key for (key,) in self.connection.execute(f"SELECT id FROM {table} ORDER BY id")]
        free = [key for key in range(12) if key not in present]
        kind = self.random.choice(["create", "create", "update", "partial", "move", "delete"])
        old = number = self.random.randrange(12)
        if kind == "move" or (kind == "partial" and not self.breaks_rules):
            if not (present and free):
                return
            old = self.random.choice(present)
            number = self.random.choice(free) if kind == "move" else old
        key, fields = self.spelled(number), self.fields()
        row, after = {"id": number, **fields}, {"id": key, **fields}
        unknown = [name for name in "an" if name not in fields]
        assignments = ", ".join(f"{name} = %s" for name in row)
        update = f"UPDATE {table} SET {assignments} WHERE id = {old}", row.values()
        if kind == "delete":
            self.add(change("delete", key, table=table), (f"DELETE FROM {table} WHERE id = %s", [number]))
        elif kind == "move":
            unknown = self.random.choice([unknown, []])
            self.add(change("update", key, after, {"id": self.spelled(old)}, unknown, table), update)
        elif kind == "partial" and unknown:
            self.add(change("update", key, after, None, unknown, table), update)
        else:
            conflict = "ON CONFLICT (id) DO UPDATE SET " + ", ".join(f"{name} = excluded.{name}" for name in row)
            operation = "create" if kind == "create" else "update"
            self.add(change(operation, key, after, table=table), self.insert(table, row, conflict))

    def add_keyless(self, table):
        present = self.connection.execute(f"SELECT * FROM {table} ORDER BY id, a, n").fetchall()
        kind = self.random.choice(["create", "create", "update", "delete"]) if present else "create"
        row = {"id": self.random.randrange(2), **self.fields(whole=kind == "update")}
        after = row | {"id": self.spelled(row["id"])}
        if kind == "create":
            self.add(change("create", after=after), self.insert(table, row))
            return
        old = self.random.choice(present)
        before = {"id": self.spelled(old[0]), "a": old[1], "n": old[2]}
        same = " AND ".join(f"{name} IS NOT DISTINCT FROM %s" for name in before)
        delete = f"DELETE FROM {table} WHERE ctid = (SELECT ctid FROM {table} WHERE {same} LIMIT 1)", old
        if kind == "delete":
            self.add(change("delete", before=before), delete)
        else:
            self.add(change("update", after=after, before=before), delete, self.insert(table, row))


@pytest.mark.parametrize("breaks_rules", [False, True], ids=["good rows", "bad rows"])
@pytest.mark.parametrize("spells_freely", [False, True], ids=["one spelling", "many spellings"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_random_changes_give_the_same_as_one_at_a_time(penstock, copy, layout, spells_freely, breaks_rules):
    definitions = "".join(f"CREATE TABLE {name} ({columns});" for name, columns in LAYOUTS[layout].items())
    copy.run(f"{definitions} CREATE SCHEMA model; SET search_path = model; {definitions}")
    with copy.connect(options="-c search_path=model") as connection:
        model = OneAtATime(connection, f"{layout}{spells_freely}{breaks_rules}", spells_freely, breaks_rules)
        for _ in range(6):
            for _ in range(model.random.choice([15, 60, 120])):
                table = model.random.choice(list(LAYOUTS[layout]))
                model.add_keyless(table) if layout == "keyless" else model.add_keyed(table)
            model.run_ends.append(len(model.lines))
            deliver(penstock, copy, model.lines, KEEP_GOING)
            for table in LAYOUTS[layout]:
                assert copy.dump(table) == copy.dump(f"model.{table}")
    assert refused(penstock).keys() <= set(model.refused)
    unreported = set(model.refused) - refused(penstock).keys()
    assert {line for line in unreported if layout != "plain" or not model.is_replaced(line)} == set()
