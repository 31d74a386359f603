"""The `postgres` destination: what records do to tables, and what happens to those that a table refuses."""

import json
import random
import re
import shutil
import time
from urllib.parse import quote

import psycopg
import pytest
from harness import ROOT, dead_letters_to, destination, processor, source, wait_until, wrapped

KEEP_GOING = {"window-size": 0}
ITEMS = "CREATE TABLE t (id int PRIMARY KEY, a text, n int CHECK (n >= 0))"


def change(operation, key=None, after=None, before=None, unknown=(), table="t"):
    metadata = {"opencdc.collection": table}
    if unknown:
        metadata["penstock.unknown.after"] = json.dumps(list(unknown))
    key = key if key is None or isinstance(key, dict) else {"id": key}
    return wrapped(None, operation, key=key, metadata=metadata, payload={"before": before, "after": after})


def create(key, table="t", **row):
    return change("create", key, {"id": key, **row}, table=table)


def prepare(penstock, copy, changes, dead_letters=None, **settings):
    penstock.write("in.jsonl", "".join(changes))
    penstock.pipeline(source("in.jsonl", format="opencdc"), copy.destination(**settings), dead_letters=dead_letters)


def deliver(penstock, copy, changes, dead_letters=None, expect=0, **settings):
    prepare(penstock, copy, changes, dead_letters, **settings)
    return penstock.once(expect=expect)


def refused(penstock):
    """The reason of each dead letter, by line."""
    letters = penstock.query_state("SELECT place, reason FROM dead_letters")
    reasons = {int(re.search(r":(\d+) ", place)[1]): reason for place, reason in letters}
    assert len(reasons) == len(letters)
    return reasons


def typed(key="id", **types):
    attributes = [{"name": column, "type": type, "key": column == key} for column, type in types.items()]
    return source("in.jsonl", format="json") | {"attributes": attributes}


def write_rows(penstock, rows):
    penstock.append("in.jsonl", "".join(json.dumps(row) + "\n" for row in rows))


def tables(database):
    found = database.rows(
        "SELECT schemaname, tablename FROM pg_tables "
        "WHERE schemaname NOT IN ('pg_catalog', 'information_schema') AND tablename NOT LIKE 'penstock%'"
    )
    return set(found)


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


def test_a_bad_key_change_leaves_the_old_row_even_if_its_new_key_is_replaced(penstock, copy):
    copy.run(ITEMS + "; INSERT INTO t VALUES (1, 'old', 5)")
    move = change("update", 2, {"id": 2, "a": "x", "n": -1}, {"id": 1})
    deliver(penstock, copy, [move, create(2, a="y", n=1)], KEEP_GOING)
    assert copy.dump("t") == ["(1,old,5)", "(2,y,1)"]


def test_a_bad_row_that_the_same_set_replaces_is_never_written(penstock, copy):
    copy.run(ITEMS)
    deliver(penstock, copy, [create(1, n=-1), create(1, n=1), create(2, n="many"), change("delete", 2)])
    assert copy.dump("t") == ["(1,,1)"]


@pytest.mark.parametrize("operation", ["create", "update"], ids=["loaded", "upserted"])
def test_a_refused_row_fails_alone_with_the_servers_message_and_its_place(penstock, copy, operation):
    copy.run(ITEMS)
    lines = [change(operation, n, {"id": n, "a": "private", "n": -1 if n == 321 else n}) for n in range(1, 501)]
    stderr = deliver(penstock, copy, lines, dead_letters_to("dead.jsonl")).stderr
    assert copy.rows("SELECT id FROM t ORDER BY id") == [(n,) for n in range(1, 501) if n != 321]

    [(place, step, reason, original)] = penstock.query_state("SELECT place, step, reason, original FROM dead_letters")
    assert (place, step) == (f"in.jsonl:321 (byte {len(''.join(lines[:320]))})", "p:out")
    assert 'violates check constraint "t_n_check"' in reason
    assert original.decode() == lines[320].strip()
    assert "private" not in reason + stderr
    [letter] = penstock.records("dead.jsonl")
    assert letter["metadata"]["penstock.dlq.place"] == place
    assert letter["metadata"]["conduit.dlq.nack.node.id"] == step
    assert reason in letter["metadata"]["conduit.dlq.nack.error"]

    copy.run("ALTER TABLE t DROP CONSTRAINT t_n_check")
    again = source("dead.jsonl", "again", format="opencdc")
    penstock.pipeline(again, copy.destination(), processors=[processor("unwrap.opencdc")])
    penstock.once()
    assert copy.rows("SELECT * FROM t WHERE n < 0") == [(321, "private", -1)]


UNFIT = [
    ("numeric(5,2)", 1.25, 7.125),
    ("numeric(5,2)", 999, 7654),
    ("int", 2, 7.5),
    ("smallint", 1, 76543),
    ("real", 0.5, 16777217),
    ("varchar(3)", "abc", "wxyz"),
    ("varchar(3)", "ab ", "wxy  "),
    ("char(3)", "abc", "wxyz"),
    ("text", "a", "wx\0yz"),
    ("jsonb", {"a": 1}, {"a": "wx\0yz"}),
    ("date", "2024-02-01", "01/02/2024"),
    ("date", "2024-02-01", "2024-02-01T10:00:00"),
    ("date", "2024-02-01", "yesterday"),
    ("timestamp(0)", "2024-02-01T10:00:00", "2024-02-01T10:00:00.5"),
    ("timestamp", "2024-02-01T10:00:00.123456", "2024-02-01T10:00:00.1234567"),
    ("time(0)", "10:00:00", "10:00:00.5"),
    ("interval(0)", "PT1S", "PT1.5S"),
    ("uuid", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "wxyz"),
    ("inet", "127.0.0.1", "wxyz"),
    ("bit(2)", "10", "1011"),
    ("money", 1.25, 7.125),
    ("name", "a", "wxyz" * 20),
    ("numeric(5,2)[]", [1.25], [7.125]),
    ("numeric(5,2)[]", [1.25], "{7.125}"),
    ("varchar(3)[]", ["abc"], ["wxyz"]),
    ("cents", 1.25, 7.125),
    ("mood", "glad", "wxyz"),
    ("text NOT NULL", "a", None),
    ("text UNIQUE", "wxyz", "wxyz"),
]


@pytest.mark.parametrize("has_key", [False, True], ids=["loaded", "upserted"])
def test_nothing_is_rounded_or_cut_and_no_message_shows_the_value(penstock, copy, has_key):
    copy.run("CREATE DOMAIN cents numeric(5,2); CREATE TYPE mood AS ENUM ('glad')")
    copy.run("".join(f"CREATE TABLE t{n} (id int PRIMARY KEY, v {case[0]});" for n, case in enumerate(UNFIT)))
    lines = [
        change("create", key if has_key else None, {"id": key, "v": case[key]}, table=f"t{n}")
        for n, case in enumerate(UNFIT)
        for key in (1, 2)
    ]
    deliver(penstock, copy, lines, KEEP_GOING)
    reasons = refused(penstock)
    assert [case for n, case in enumerate(UNFIT) if copy.dump(f"t{n}", "id") != ["(1)"]] == []
    assert sorted(reasons) == list(range(2, len(lines) + 1, 2))
    assert [reason for line, reason in reasons.items() if str(UNFIT[line // 2 - 1][2]) in reason] == []


@pytest.mark.parametrize(
    ("source_type", "column_type", "exact", "inexact"),
    [
        ("numeric", "money", "1.25", "1.005"),
        ("interval", "interval(0)", "1 day 1 second", "1 day 1.75 seconds"),
        ("timetz", "timetz(0)", "10:00:00+01", "10:00:00.75+01"),
        ("text", "name", "x" * 63, "x" * 64),
        ("text", '"char"', "h", "hello"),
    ],
    ids=["money", "interval", "timetz", "name", "char"],
)
def test_a_captured_value_is_not_rounded_or_cut_by_the_owners_type(
    penstock, shop, copy, source_type, column_type, exact, inexact
):
    shop.run(f"CREATE TABLE t (id int PRIMARY KEY, v {source_type})")
    shop.run(f"INSERT INTO t VALUES (1, '{exact}'), (2, '{inexact}')")
    copy.run(f"CREATE TABLE t (id int PRIMARY KEY, v {column_type})")
    penstock.pipeline(shop.source("t"), copy.destination(), dead_letters=KEEP_GOING)
    penstock.once()
    assert copy.dump("t", "id") == ["(1)"]
    assert penstock.query_state("SELECT count(*) FROM dead_letters") == [(1,)]
    penstock("verify", "pipeline.yaml", expect=1)


def test_with_no_queue_a_refused_row_stops_after_all_before_it_and_a_fix_resumes(penstock, copy):
    copy.run("CREATE TABLE t (id int CONSTRAINT lucky CHECK (id <> 4321))")
    lines = [change("create", after={"id": n}) for n in range(1, 6001)]
    for _ in range(2):
        stderr = deliver(penstock, copy, lines, expect=1).stderr
        assert "in.jsonl:4321 " in stderr
        assert '"lucky"' in stderr
        assert copy.rows("SELECT count(*), max(id) FROM t") == [(4320, 4320)]
    copy.run("ALTER TABLE t DROP CONSTRAINT lucky")
    penstock.once()
    assert copy.rows("SELECT count(*), count(DISTINCT id) FROM t") == [(6000, 6000)]


def test_one_refusal_more_than_the_window_allows_stops(penstock, copy):
    copy.run(ITEMS)
    lines = [create(n, n=-1 if n in (2, 4) else 0) for n in range(1, 7)]
    stderr = deliver(penstock, copy, lines, dead_letters_to("dead.jsonl", 10, 1), expect=1).stderr
    assert "in.jsonl:4 " in stderr
    assert copy.dump("t", "id") == ["(1)", "(3)"]
    assert len(penstock.lines("dead.jsonl")) == 1


def test_a_refused_row_holds_back_its_whole_transaction(penstock, shop, copy):
    shop.run("CREATE TABLE t (id int PRIMARY KEY, a text, n int)")
    copy.run(ITEMS)
    penstock.pipeline(shop.source("t"), copy.destination())
    penstock.once()
    shop.run("INSERT INTO t VALUES (0, 'before', 0)")
    shop.run("INSERT INTO t SELECT n, 'within', 29999 - n FROM generate_series(1, 30000) n")
    assert "t_n_check" in penstock.once(expect=1).stderr
    assert copy.dump("t") == ["(0,before,0)"]
    copy.run("ALTER TABLE t DROP CONSTRAINT t_n_check")
    penstock.once()
    assert copy.dump("t") == shop.dump("t")


def test_a_row_that_one_table_refuses_reaches_the_other_destinations(penstock, copy):
    copy.run(ITEMS)
    penstock.write("in.jsonl", create(1, n=-1) + create(2))
    connectors = source("in.jsonl", format="opencdc"), copy.destination(), destination("all.jsonl", "file")
    penstock.pipeline(*connectors, dead_letters=KEEP_GOING)
    penstock.once()
    assert (copy.dump("t", "id"), len(penstock.lines("all.jsonl"))) == (["(2)"], 2)


DEFERRED = "CREATE TABLE t (id int PRIMARY KEY, n int REFERENCES t DEFERRABLE INITIALLY DEFERRED)"


def test_a_deferred_constraint_names_the_row_that_breaks_it(penstock, copy):
    copy.run(DEFERRED)
    lines = [create(1, n=1), create(2, n=99), create(3, n=1)]
    assert "in.jsonl:2 " in deliver(penstock, copy, lines, expect=1).stderr
    assert copy.dump("t", "id") == ["(1)"]
    deliver(penstock, copy, lines, KEEP_GOING)
    assert copy.dump("t", "id") == ["(1)", "(3)"]
    assert "t_n_fkey" in refused(penstock)[2]


@pytest.mark.parametrize("has_orphan", [False, True], ids=["alone", "before an orphan"])
def test_a_transaction_may_rely_on_a_deferred_constraint(penstock, shop, copy, has_orphan):
    shop.run("CREATE TABLE t (id int PRIMARY KEY, n int)")
    copy.run(DEFERRED)
    penstock.pipeline(shop.source("t"), copy.destination(), dead_letters=KEEP_GOING)
    penstock.once()
    shop.run("INSERT INTO t VALUES (1, 3), (2, NULL); DELETE FROM t WHERE id = 2; INSERT INTO t VALUES (3, 1)")
    if has_orphan:
        shop.run("INSERT INTO t VALUES (4, 99)")
    penstock.once()
    assert copy.dump("t") == ["(1,3)", "(3,1)"]
    assert penstock.query_state("SELECT count(*) FROM dead_letters") == [(has_orphan,)]


def count_of(database):
    return database.value("SELECT count(*) FROM t")


def test_an_outage_is_waited_out_and_makes_no_dead_letters(penstock, new_server):
    server = new_server()
    copy = server.new_database()
    copy.run("CREATE TABLE t (id int)")
    write_rows(penstock, ({"id": n} for n in range(100)))
    penstock.pipeline(typed(key=None, id="INTEGER"), copy.destination(table="t"), dead_letters=KEEP_GOING)
    running = penstock.start()
    wait_until(lambda: count_of(copy) == 100)
    server.stop("immediate")
    write_rows(penstock, ({"id": n} for n in range(100, 200)))
    running.wait_for_log("refused")
    server.start()
    wait_until(lambda: count_of(copy) >= 200, lambda: running.stderr)
    running.stop()
    assert copy.rows("SELECT id FROM t ORDER BY id") == [(n,) for n in range(200)]
    assert refused(penstock) == {}


@pytest.mark.parametrize("condition", ["deadlock_detected", "disk_full", "serialization_failure"])
def test_trouble_that_passes_is_waited_out(penstock, copy, condition):
    copy.run(f"""{ITEMS}; CREATE SEQUENCE tries;
        CREATE FUNCTION trouble() RETURNS trigger LANGUAGE plpgsql AS
          $$BEGIN IF NEW.id = 2 AND nextval('tries') = 1 THEN RAISE {condition}; END IF; RETURN NEW; END$$;
        CREATE TRIGGER trouble BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION trouble()""")
    assert condition in deliver(penstock, copy, [create(1), create(2)], KEEP_GOING).stderr
    assert (count_of(copy), refused(penstock)) == (2, {})


def test_a_missing_right_stops_and_makes_no_dead_letters(penstock, copy):
    user = f"reader_{copy.name}"
    copy.run(f"{ITEMS}; CREATE ROLE {user} LOGIN; GRANT ALL ON SCHEMA public TO {user}")
    url = copy.url.replace("postgres@", f"{user}@")
    assert "permission denied" in deliver(penstock, copy, [create(1)], KEEP_GOING, expect=1, url=url).stderr
    assert refused(penstock) == {}


def test_a_large_transaction_is_rebuilt_when_the_connection_is_lost_in_it(penstock, shop, copy):
    shop.run("CREATE TABLE t (id int, a text); ALTER TABLE t REPLICA IDENTITY FULL")
    copy.run("""CREATE SEQUENCE tries;
        CREATE FUNCTION survives(id int) RETURNS bool LANGUAGE sql AS $$SELECT CASE WHEN id <> 59000 THEN true
          WHEN nextval('tries') = 1 THEN pg_terminate_backend(pg_backend_pid()) AND pg_sleep(5) IS NULL ELSE true END$$;
        CREATE TABLE t (id int CHECK (survives(id)), a text)""")
    penstock.pipeline(shop.source("t"), copy.destination(), dead_letters=KEEP_GOING)
    penstock.once()
    shop.run("INSERT INTO t SELECT n, repeat('x', 300) FROM generate_series(1, 60000) n")
    penstock.once()
    assert copy.value("SELECT last_value FROM tries") == 2
    assert copy.rows("SELECT count(*), count(DISTINCT id), count(DISTINCT a) FROM t") == [(60000, 60000, 1)]


def test_a_file_reaches_a_keyless_table_exactly_once_across_kills(penstock, copy):
    copy.run("CREATE TABLE t (id int CHECK (id % 5000 <> 0))")
    penstock.pipeline(
        source("in.jsonl", format="json", **{"sdk.batch.size": 200}),
        copy.destination(table="t"),
        dead_letters=dead_letters_to("dead.jsonl"),
    )
    pauses = random.Random(1)
    for start in range(0, 50_000, 5000):
        write_rows(penstock, ({"id": n} for n in range(start, start + 5000)))
        before = count_of(copy)
        running = penstock.start()
        wait_until(lambda before=before: count_of(copy) > before)
        time.sleep(pauses.random() / 100)
        running.kill()
    penstock.once()
    assert copy.rows("SELECT count(*), count(DISTINCT id) FROM t") == [(49_990, 49_990)]
    assert sorted(refused(penstock)) == list(range(1, 50_000, 5000))
    assert len(penstock.lines("dead.jsonl")) == 10


def test_positions_count_until_the_written_tables_are_empty(penstock, copy):
    write_rows(penstock, [{"id": 1}, {"id": 2}])
    penstock.pipeline(typed(key=None, id="INTEGER"), copy.destination(table="t"))
    penstock.once()
    for statement in ["SELECT", "DELETE FROM t", "DROP TABLE t"]:
        shutil.rmtree(penstock.folder / ".penstock")
        copy.run(statement)
        penstock.once()
        assert copy.dump("t") == ["(1)", "(2)"], statement


def new_writer(copy):
    """Gives the name and URL of a user who may create Penstock's own tables."""
    user = f"writer_{copy.name}"
    copy.run(f"CREATE ROLE {user} LOGIN; GRANT CREATE ON SCHEMA public TO {user}")
    return user, copy.url.replace("postgres@", f"{user}@")


@pytest.mark.parametrize(
    "rights",
    [
        "GRANT INSERT ON t TO {}",
        """GRANT ALL ON t TO {}; ALTER TABLE t ENABLE ROW LEVEL SECURITY;
            CREATE POLICY blind ON t FOR INSERT WITH CHECK (true)""",
    ],
    ids=["insert only", "hidden by row security"],
)
def test_positions_count_for_a_table_whose_rows_the_user_cannot_read(penstock, copy, rights):
    user, url = new_writer(copy)
    copy.run("CREATE TABLE t (id int);" + rights.format(user))
    lines = [change("create", after={"id": n}) for n in (1, 2, 3)]
    deliver(penstock, copy, lines[:1], url=url)
    penstock.append("in.jsonl", lines[1])
    penstock.once()
    shutil.rmtree(penstock.folder / ".penstock")
    penstock.append("in.jsonl", lines[2])
    penstock.once()
    assert copy.dump("t") == ["(1)", "(2)", "(3)"]


def test_a_table_under_row_security_is_written(penstock, copy):
    user, url = new_writer(copy)
    copy.run(f"""{ITEMS}; GRANT ALL ON t TO {user};
        ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY positive ON t USING (id > 0)""")
    # Elsewhere so long a run is loaded by COPY, which row security forbids.
    deliver(penstock, copy, [create(n, a="x") for n in range(1, 3001)], url=url)
    penstock.append("in.jsonl", change("update", 1, {"id": 1, "a": "y"}) + change("delete", 2))
    penstock.once()
    assert copy.rows("SELECT a, count(*), min(id) FROM t GROUP BY a ORDER BY a") == [("x", 2998, 3), ("y", 1, 1)]


def test_a_database_that_has_lost_commits_stops_the_pipeline_with_the_way_back(penstock, shop, copy):
    shop.run("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1), (2)")
    penstock.pipeline(shop.source("t"), copy.destination())
    penstock.once()
    copy.run("CREATE TABLE old_t AS TABLE t; CREATE TABLE old_marks AS TABLE penstock_marks")
    shop.run("DELETE FROM t WHERE id = 1; INSERT INTO t VALUES (3)")
    penstock.once()
    copy.run("TRUNCATE t, penstock_marks; INSERT INTO t TABLE old_t; INSERT INTO penstock_marks TABLE old_marks")
    shop.run("INSERT INTO t VALUES (4)")
    for _ in range(2):
        stderr = penstock.once(expect=1).stderr
        assert "lacks commits" in stderr
        assert copy.dump("t") == ["(1)", "(2)"]

    command, sql = re.findall("`(.*?)`", stderr)
    penstock(*command.split()[1:], "pipeline.yaml", "t")
    copy.run(sql)
    penstock.once()
    shop.run("INSERT INTO t VALUES (5)")
    penstock.once()
    assert copy.dump("t") == ["(2)", "(3)", "(4)", "(5)"]


def test_a_second_penstock_with_the_same_ids_waits_for_the_first(penstock, copy):
    copy.run("CREATE TABLE t (id int)")
    write_rows(penstock, [{"id": 1}])
    penstock.pipeline(typed(key=None, id="INTEGER"), copy.destination(table="t"))
    first = penstock.start()
    wait_until(lambda: count_of(copy) == 1)
    second = penstock.start("--state", "second")
    second.wait_for_log("same ids")
    first.stop()
    write_rows(penstock, [{"id": 2}])
    wait_until(lambda: count_of(copy) > 1, lambda: second.stderr)
    second.stop()
    assert copy.dump("t") == ["(1)", "(2)"]


def test_its_own_tables_go_to_the_state_schema_and_a_later_format_is_refused(penstock, copy):
    copy.run(ITEMS + '; CREATE SCHEMA "Own Books"')
    deliver(penstock, copy, [create(1)], stateSchema="Own Books")
    assert copy.dump("public.penstock_marks") is None
    assert copy.dump('"Own Books".penstock_tables', "format, writer") == ["(1,p/out/postgres)"]
    copy.run('UPDATE "Own Books".penstock_marks SET format = 2')
    penstock.append("in.jsonl", create(2))
    done = penstock.once(expect=None)
    assert done.returncode != 0
    assert "format" in done.stderr
    assert count_of(copy) == 1


def test_a_table_is_created_from_declared_and_computed_types(penstock, copy):
    types = {
        "id": ("BIGINT", "bigint", 1),
        "tiny": ("TINYINT", "smallint", 2),
        "flag": ("BOOLEAN", "boolean", True),
        "price": ("DECIMAL(12,2)", "numeric(12,2)", "1.10"),
        "wide": ("DECIMAL(5,1)", "numeric(20,4)", "2.5"),
        "ratio": ("DOUBLE", "double precision", 0.1),
        "name": ("VARCHAR(5)", "character varying(5)", "é"),
        "note": ("VARCHAR", "text", ""),
        "day": ("DATE", "date", "31.01.2024"),
        "at": ("TIMESTAMPTZ(3)", "timestamp(3) with time zone", None),
        "tags": ("LIST", "jsonb", [1]),
        "more": ("MAP", "jsonb", {}),
    }
    write_rows(penstock, [{name: value for name, (_, _, value) in types.items()}])
    step = processor(
        "expression",
        fields={"/rounded": "${sql:cast(price, 'DECIMAL(4,1)')}"},
        fieldAttributes={"/wide": {"precision": "20", "scale": "4"}},
    )
    declared = typed(**{name: sql for name, (sql, _, _) in types.items()})
    penstock.pipeline(declared, copy.destination(table="t"), processors=[step])
    assert 'created table "public.t"' in penstock.once().stderr
    assert copy.types("t") == {name: made for name, (_, made, _) in types.items()} | {"rounded": "numeric(4,1)"}
    assert copy.dump("t") == ['(1,2,t,1.10,2.5000,0.1,é,"",2024-01-31,,[1],{},1.1)']
    assert copy.value("SELECT pg_get_indexdef('t_pkey'::regclass)").endswith("(id)")


def test_a_created_table_has_the_sources_types_and_only_its_key_and_not_null(penstock, shop, copy):
    shop.run("""CREATE DOMAIN cents numeric(9,2); CREATE TYPE mood AS ENUM ('glad'); CREATE TYPE pair AS (a int, b int);
        CREATE TABLE t (b int, a uuid, c cents NOT NULL DEFAULT 1 CHECK (c > 0), m mood UNIQUE, p pair, l int[],
                        PRIMARY KEY (a, b))""")
    penstock.pipeline(shop.source("t"), copy.destination())
    penstock.once()
    assert list(copy.types("t").values()) == ["integer", "uuid", "numeric(9,2)", "text", "text", "integer[]"]
    constraints = (
        "SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = 't'::regclass AND contype <> 'n'"
    )
    assert copy.rows(constraints) == [("PRIMARY KEY (a, b)",)]
    marked = "SELECT attname, atthasdef FROM pg_attribute WHERE attrelid = 't'::regclass AND attnum > 0 AND attnotnull"
    assert dict(copy.rows(marked)) == {"a": False, "b": False, "c": False}


def test_a_type_is_never_guessed_from_a_value(penstock, copy):
    write_rows(penstock, [{"id": 1, "price": 2}])
    penstock.pipeline(typed(id="INTEGER"), copy.destination(table="t"), dead_letters=KEEP_GOING)
    assert 'field "price" has no declared type' in penstock.once(expect=1).stderr
    assert (tables(copy), refused(penstock)) == (set(), {})


def test_names_that_agree_in_their_first_63_bytes_are_refused_before_any_write(penstock, copy):
    names = ["é" * 31 + "xa", "é" * 31 + "xb"]
    write_rows(penstock, [{"id": 1} | dict.fromkeys(names, 2)])
    penstock.pipeline(typed(id="INTEGER", **dict.fromkeys(names, "INTEGER")), copy.destination(table="t"))
    assert "63 bytes" in penstock.once(expect=1).stderr
    assert tables(copy) == set()


@pytest.mark.parametrize(
    ("settings", "table"),
    [
        ({"table": "Order Items"}, ("public", "Order Items")),
        ({"table": "Sales.Orders"}, ("Sales", "Orders")),
        ({"table": '"a.b"."c""d"'}, ("a.b", 'c"d')),
        ({"table": "select", "schema": "it's.mine"}, ("it's.mine", "select")),
        ({"table": "{{ .Payload.After.kind }}"}, ("public", 'a."b"; c')),
        ({"table": "x_{{ .Payload.After.kind }}", "schema": "s"}, ("s", 'x_a."b"; c')),
        ({}, ("public", "in")),
    ],
)
def test_odd_names_are_kept_and_text_from_a_record_stays_one_name(penstock, copy, settings, table):
    columns = {"id": "INTEGER", "kind": "VARCHAR", 'Unit "Price"': "INTEGER", "a.b\\c%{}": "INTEGER"}
    write_rows(penstock, [dict(zip(columns, [1, 'a."b"; c', n, n], strict=True)) for n in (1, 2)])
    penstock.pipeline(typed(**columns), copy.destination(**settings))
    penstock.once()
    assert tables(copy) == {table}
    name = psycopg.sql.Identifier(*table).as_string()
    assert list(copy.types(name)) == list(columns)
    assert copy.rows(f"SELECT * FROM {name}") == [(1, 'a."b"; c', 2, 2)]


def test_tables_of_one_name_keep_their_schemas_apart(penstock, shop, copy):
    shop.run("""CREATE SCHEMA "Old Shop"; CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1);
        CREATE TABLE "Old Shop".t (id int PRIMARY KEY); INSERT INTO "Old Shop".t VALUES (2)""")
    penstock.pipeline(shop.source(["t", "Old Shop.t"]), copy.destination())
    penstock.once()
    assert (copy.dump("t"), copy.dump('"Old Shop".t')) == (["(1)"], ["(2)"])


def test_conduits_settings_work_unchanged(penstock, copy):
    copy.run(ITEMS + "; CREATE TABLE u (LIKE t INCLUDING ALL)")
    penstock.write("in.jsonl", create(1) + create(2, table="u"))
    settings = {
        "table": '{{ index .Metadata "opencdc.collection" }}',
        "key": "id",
        "sdk.batch.size": "1000",
        "sdk.batch.delay": "1s",
        "sdk.rate.perSecond": "1000",
        "sdk.rate.burst": "1",
        "sdk.schema.extract.key.enabled": "false",
        "sdk.schema.extract.payload.enabled": "false",
    }
    conduits = copy.destination(**settings) | {"plugin": "builtin:postgres"}
    penstock.pipeline(source("in.jsonl", format="opencdc"), conduits)
    penstock.once()
    assert (copy.dump("t", "id"), copy.dump("u", "id")) == (["(1)"], ["(2)"])


def test_preview_shows_each_statement_and_writes_nothing(penstock, copy):
    changes = [
        create(1, a="x"),
        change("create", after={"n": 1}),
        change("update", 2, {"id": 2, "n": 3}, {"id": 1}, unknown=["a"]),
        change("delete", 2),
        wrapped(None, "delete", metadata={"opencdc.collection": "t", "penstock.truncate": "true"}),
    ]
    prepare(penstock, copy, changes)
    shown = penstock("preview", "pipeline.yaml").stdout
    assert re.findall(r"^ +([A-Z]+ t\b.*)", shown, re.MULTILINE) == [
        'UPSERT t (id=1, a="x")',
        "INSERT t (n=1)",
        "UPDATE t (id=2, n=3) WHERE (id=1)",
        "DELETE t WHERE (id=2)",
        "TRUNCATE t",
    ]
    assert not re.search(r"\(postgres\) +gets \d+ bytes", shown)
    assert copy.dump("penstock_marks") is None


PASSWORD = "zebra@/ '#%quagga"
ENCODED = quote(PASSWORD, safe="")
WORKING_URLS = [
    "postgres://plain:zebraquagga@{place}",
    f"postgresql://odd:{ENCODED}@{{place}}",
    f"postgres://odd@{{place}}?password={ENCODED}",
    "{pairs} user=plain password=zebraquagga",
    "{pairs} password = 'zebra@/ \\'#%quagga' user=odd",
]
FAILING_URLS = [
    "postgres://plain:quaggazebra@{place}",
    "postgres://plain:zebra%zzquagga@{place}",
    "postgres://plain:zebra/quagga@{place}",
    "postgres://plain:zebra@quagga@{place}",
    "postgres://plain:zebra quagga@{place}",
    "postgres://plain:zebra?quagga@{place}",
    "postgres://plain:zebraquagga@[{place}",
    "postgres:/plain:zebraquagga@{place}",
    "plain:zebraquagga@{place}",
    "jdbc:postgresql://{place}?user=plain&password=zebra-quagga&ssl",
    "{pairs} user=plain password=zebra quagga",
    "{pairs} user=plain password='zebra quagga",
    "{pairs} user=plain pasword=zebraquagga",
]


def test_a_password_appears_in_no_output(penstock, new_server):
    server = new_server()
    shop = server.new_database()
    shop.run("CREATE ROLE plain LOGIN SUPERUSER PASSWORD 'zebraquagga'")
    shop.run(f"CREATE ROLE odd LOGIN SUPERUSER PASSWORD $${PASSWORD}$$")
    shop.run("CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE u (id int PRIMARY KEY CHECK (id < 0))")
    (server.folder / "data" / "pg_hba.conf").write_text("host all postgres all trust\nhost all all all md5\n")
    server.restart()
    parts = {
        "place": f"127.0.0.1:{server.port}/{shop.name}",
        "pairs": f"host=127.0.0.1 port={server.port} dbname={shop.name}",
    }
    # Whatever a malformed URL makes of the host, it leads to this server.
    pinned = {"PGHOSTADDR": "127.0.0.1", "PGPORT": str(server.port)}
    leaks = []
    for number, pattern in enumerate(WORKING_URLS + FAILING_URLS):
        url = pattern.format(**parts)
        shop.run("INSERT INTO t VALUES (%s)", number)
        connectors = shop.source("t", url=url), shop.destination(url="${TARGET}", table="u")
        penstock.pipeline(*connectors, dead_letters=dead_letters_to("dead.jsonl"))
        for command, *more in [
            ["validate"],
            ["doctor"],
            ["run", "--once", "--log.level=debug"],
            ["verify"],
            ["preview"],
        ]:
            done = penstock(command, "pipeline.yaml", *more, expect=None, env=pinned | {"TARGET": url})
            if command in ("doctor", "run"):
                assert (done.returncode == 0) == (pattern in WORKING_URLS), done.stdout + done.stderr
            found = re.findall(".*(?:zebra|quagga).*", done.stdout + done.stderr)
            leaks += [f"{pattern}: {command}: {line}" for line in found[:1]]
    assert not leaks, "\n".join(leaks)
    assert len(penstock.lines("dead.jsonl")) == len(WORKING_URLS)
    for path in [penstock.folder / "dead.jsonl", *(penstock.folder / ".penstock").iterdir()]:
        assert b"zebra" not in path.read_bytes()


@pytest.mark.parametrize("url", ["postgres://u:zebra@127.0.0.1/d", "host=127.0.0.1 password='a zebra'"])
def test_a_line_that_an_error_quotes_shows_no_password(penstock, url):
    penstock.write(
        "pipeline.yaml",
        f"""version: "2.2"
pipelines:
  - id: p
    connectors:
      - {{id: out, type: destination, plugin: postgres, settings: {{url: "{url}", drift: never}}}}
""",
    )
    stderr = penstock("validate", "pipeline.yaml", expect=2).stderr
    assert "drift: never" in stderr
    assert "zebra" not in stderr


def test_the_feeds_example_types_routes_and_upserts_xml_and_csv(penstock, copy):
    shutil.copytree(ROOT / "examples" / "feeds", penstock.folder, dirs_exist_ok=True)
    penstock.once(env={"PRICES_URL": copy.url})
    assert copy.dump("euro_prices") == [
        '(A-2,"Salt & pepper mill",9.50,EUR,2024-03-01)',
        "(B-1,Küchenwaage,17.95,EUR,2024-05-02)",
        '(B-2,"Herd; vier Platten",1249.00,EUR,2024-02-15)',
    ]
    assert copy.dump("other_prices") == ["(A-1,Kettle,22.90,USD,2024-04-15)", "(B-3,Fondue-Set,89.00,CHF,2024-04-03)"]
    assert copy.types("euro_prices") == copy.types("other_prices")
    assert copy.types("euro_prices")["price"] == "numeric(12,2)"

    penstock.append("store.csv", "A-2;Mühle;8,00;EUR;01.06.2024\n")
    penstock.once(env={"PRICES_URL": copy.url})
    assert copy.dump("euro_prices", "sku, price") == ["(A-2,8.00)", "(B-1,17.95)", "(B-2,1249.00)"]
