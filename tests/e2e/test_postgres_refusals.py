"""The `postgres` destination: what happens to the rows that a table refuses."""

import pytest
from harness import dead_letters_to, destination, processor, source, wait_until
from postgres_writing import ITEMS, KEEP_GOING, change, create, deliver, prepare, refused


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


def test_a_row_that_fails_among_those_of_other_tables_is_blamed_on_its_own(penstock, copy):
    tables = ["a", "b", "c"]
    copy.run("; ".join(ITEMS.replace(" t ", f" {table} ") for table in tables))
    lines = [create(n, tables[n % 3], n=-1 if n == 4 else n) for n in range(1, 10)]
    deliver(penstock, copy, [*lines, create(10, "a", n="many")], KEEP_GOING)
    reasons = refused(penstock)
    assert sorted(reasons) == [4, 10]
    assert 'table "public.b": new row for relation "b" violates' in reasons[4]
    assert [copy.rows(f"SELECT n FROM {table} ORDER BY n") for table in tables] == [
        [(3,), (6,), (9,)],
        [(1,), (7,)],
        [(2,), (5,), (8,)],
    ]


@pytest.mark.parametrize("way", ["insert", "upsert", "update"])
def test_a_column_that_is_narrowed_during_a_run_rounds_nothing(penstock, copy, way):
    copy.run("CREATE TABLE t (id int PRIMARY KEY, a text, n numeric(10,3))")
    prepare(penstock, copy, [create(1, a="x", n=1)], KEEP_GOING)
    running = penstock.start()
    wait_until(lambda: copy.dump("t") == ["(1,x,1.000)"])
    copy.run("ALTER TABLE t ALTER n TYPE numeric(10,1)")
    too_fine = {
        "insert": change("create", None, {"id": 2, "a": "x", "n": 1.125}),
        "upsert": change("update", 1, {"id": 1, "a": "x", "n": 1.125}),
        "update": change("update", 1, {"id": 1, "n": 1.125}, unknown=["a"]),
    }
    penstock.append("in.jsonl", too_fine[way] + create(3, a="x", n=3))
    wait_until(lambda: "(3,x,3.0)" in copy.dump("t"), lambda: running.stderr)
    assert copy.dump("t") == ["(1,x,1.0)", "(3,x,3.0)"]
    wait_until(lambda: "would lose digits" in refused(penstock).get(2, ""))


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
