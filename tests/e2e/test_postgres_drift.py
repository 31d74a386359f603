"""How a PostgreSQL destination follows changed columns and truncates."""

import re

import pytest
from harness import destination, processor, source, wait_until, wrapped

TABLE = "CREATE TABLE t (id int PRIMARY KEY, a varchar(5) NOT NULL, n int)"
EXTENSIONS = [
    "ALTER TABLE t ADD b date; INSERT INTO t (id, a, b) VALUES (2, 'y', '2024-01-31')",
    "ALTER TABLE t ADD c int NOT NULL DEFAULT 5; INSERT INTO t (id, a, c) VALUES (3, 'y', 6)",
    r"""ALTER TABLE t ADD "D e" text[] DEFAULT ARRAY['it''s \', NULL]; INSERT INTO t VALUES (4, 'y')""",
    "ALTER TABLE t ALTER a TYPE varchar(9); INSERT INTO t VALUES (5, 'yyyyyyyyy')",
    "ALTER TABLE t ALTER id TYPE bigint, ALTER n TYPE numeric(12,2); INSERT INTO t VALUES (9000000000, 'y', 0.25)",
]
DROP = "ALTER TABLE t DROP a; INSERT INTO t VALUES (2, 20)"
RENAME = "ALTER TABLE t RENAME a TO b; INSERT INTO t VALUES (2, 'y', 20)"
RETYPE = "ALTER TABLE t ALTER n TYPE text; INSERT INTO t VALUES (2, 'y', '20'), (3, 'z', 'many')"
NARROW = "ALTER TABLE t ALTER n TYPE smallint; INSERT INTO t VALUES (2, 'y', 20)"


def begin(penstock, shop, copy, *processors, **settings):
    shop.run(TABLE + "; INSERT INTO t VALUES (1, 'x', 10)")
    configure(penstock, shop, copy, *processors, **settings)
    return penstock.once()


def configure(penstock, shop, copy, *processors, **settings):
    connectors = shop.source("*"), copy.destination(**settings)
    penstock.pipeline(*connectors, processors=processors, dead_letters={"window-size": 0})


def follow_remedy(copy, stopped):
    copy.run(re.search("ERR .*run `(.*?)`", stopped.stderr)[1])


def assert_same(shop, copy):
    assert copy.types("t") == shop.types("t")
    assert copy.dump("t") == shop.dump("t")


@pytest.mark.parametrize(("is_ours", "policy"), [(True, "stop"), (False, "keep"), (False, "apply")])
def test_new_columns_and_wider_types_are_applied_and_logged(penstock, shop, copy, is_ours, policy):
    if not is_ours:
        copy.run(TABLE)
    begin(penstock, shop, copy, drift=policy)
    log = ""
    for statements in (EXTENSIONS[:4], EXTENSIONS[4:]):
        shop.run(";".join(statements))
        log += penstock.once().stderr
    assert set(re.findall(r'ALTER TABLE "public"."t" \w+ COLUMN "(.*?)"', log)) == set(shop.types("t"))
    assert_same(shop, copy)
    assert copy.rows("SELECT FROM pg_attrdef WHERE adrelid = 't'::regclass") == []


def test_a_table_of_its_owner_is_extended_by_hand_with_the_sql_of_each_stop(penstock, shop, copy):
    copy.run(TABLE)
    begin(penstock, shop, copy)
    for statements in EXTENSIONS[:4]:
        before = copy.dump("t")
        shop.run(statements)
        stopped = penstock.once(expect=1)
        assert copy.dump("t") == before
        follow_remedy(copy, stopped)
        penstock.once()
    assert_same(shop, copy)


def test_columns_are_followed_within_a_transaction_of_a_running_pipeline(penstock, shop, copy):
    begin(penstock, shop, copy, drift="apply")
    running = penstock.start()
    shop.run(";".join([*EXTENSIONS[:4], "ALTER TABLE t DROP b; UPDATE t SET n = 1 WHERE id = 2"]))
    shop.wait_to_match(copy, "t")
    running.stop()
    assert_same(shop, copy)


@pytest.mark.parametrize("statements", [DROP, RETYPE, NARROW], ids=["dropped", "retyped", "narrowed"])
def test_any_other_change_stops_before_its_transaction(penstock, shop, copy, statements):
    begin(penstock, shop, copy)
    types = copy.types("t")
    shop.run("INSERT INTO t VALUES (7, 'prior', 0)")
    shop.run("INSERT INTO t VALUES (8, 'with', 0); " + statements)
    for _ in range(2):
        stopped = penstock.once(expect=1)
        assert (copy.types("t"), copy.dump("t", "id")) == (types, ["(1)", "(7)"])
    assert "`drift`" in stopped.stderr


@pytest.mark.parametrize("statements", [DROP, RETYPE, NARROW], ids=["dropped", "retyped", "narrowed"])
def test_the_sql_of_a_stop_lets_the_pipeline_go_on(penstock, shop, copy, statements):
    begin(penstock, shop, copy)
    shop.run(statements)
    follow_remedy(copy, penstock.once(expect=1))
    penstock.once()
    assert_same(shop, copy)


@pytest.mark.parametrize("statements", [DROP, RETYPE, NARROW], ids=["dropped", "retyped", "narrowed"])
def test_a_policy_gets_past_a_change_that_follows_a_row_in_its_transaction(penstock, shop, copy, statements):
    begin(penstock, shop, copy)
    shop.run("INSERT INTO t VALUES (8, 'with', 0); " + statements)
    assert "the only way if the same transaction wrote rows" in penstock.once(expect=1).stderr
    configure(penstock, shop, copy, drift="apply")
    penstock.once()
    assert_same(shop, copy)


def test_a_column_that_is_dropped_and_added_again_loses_its_old_values(penstock, shop, copy):
    begin(penstock, shop, copy)
    shop.run("ALTER TABLE t DROP n; ALTER TABLE t ADD n int DEFAULT 7; INSERT INTO t VALUES (2, 'y', 20)")
    assert re.search('WRN .*copied again.*"n"', penstock.once().stderr)
    assert copy.dump("t") == ["(1,x,7)", "(2,y,20)"]


def test_a_key_that_is_added_once_duplicates_are_deleted_keeps_the_remaining_row(penstock, shop, copy):
    shop.run("CREATE TABLE t (id int, a text); ALTER TABLE t REPLICA IDENTITY FULL")
    shop.run("INSERT INTO t VALUES (1, 'kept'), (1, 'duplicate'), (2, 'other')")
    configure(penstock, shop, copy)
    penstock.once()
    shop.run("DELETE FROM t WHERE a = 'duplicate'")
    shop.run("ALTER TABLE t ADD PRIMARY KEY (id)")
    follow_remedy(copy, penstock.once(expect=1))
    penstock.once()
    assert copy.dump("t") == ["(1,kept)", "(2,other)"]


def test_a_column_that_is_renamed_by_hand_keeps_its_values(penstock, shop, copy):
    begin(penstock, shop, copy)
    shop.run(RENAME)
    assert 'dropped or renamed column "a"' in penstock.once(expect=1).stderr
    copy.run("ALTER TABLE t RENAME a TO b")
    penstock.once()
    assert_same(shop, copy)


@pytest.mark.parametrize(
    ("policy", "statements", "columns", "rows"),
    [
        pytest.param("keep", DROP, "id a n", ["(1,x,10)", "(2,,20)"], id="keep dropped"),
        pytest.param("keep", RENAME, "id a n b", ["(1,x,10,)", "(2,,20,y)"], id="keep renamed"),
        pytest.param("keep", RETYPE, "id a n", ["(1,x,10)", "(2,y,20)"], id="keep retyped"),
        pytest.param("keep", NARROW, "id a n", ["(1,x,10)", "(2,y,20)"], id="keep narrowed"),
        pytest.param("apply", DROP, "id n", ["(1,10)", "(2,20)"], id="apply dropped"),
        pytest.param("apply", RENAME, "id n b", ["(1,10,)", "(2,20,y)"], id="apply renamed"),
        pytest.param("apply", RETYPE, "id a n", ["(1,x,10)", "(2,y,20)", "(3,z,many)"], id="apply retyped"),
        pytest.param("apply", NARROW, "id a n", ["(1,x,10)", "(2,y,20)"], id="apply narrowed"),
    ],
)
def test_a_policy_that_is_chosen_after_a_stop_is_followed(penstock, shop, copy, policy, statements, columns, rows):
    begin(penstock, shop, copy)
    shop.run(statements)
    penstock.once(expect=1)
    configure(penstock, shop, copy, drift=policy)
    assert ("kept as it is" if policy == "keep" else "ALTER TABLE") in penstock.once().stderr
    assert (list(copy.types("t")), copy.dump("t")) == (columns.split(), rows)
    assert copy.types("t")["n"] == ("integer" if policy == "keep" else shop.types("t")["n"])
    [(dead_letters,)] = penstock.query_state("SELECT count(*) FROM dead_letters")
    assert dead_letters == shop.value("SELECT count(*) FROM t") - len(rows)


def test_a_new_snapshot_fills_a_renamed_column(penstock, shop, copy):
    begin(penstock, shop, copy, drift="apply")
    shop.run(RENAME)
    penstock.once()
    penstock("pipelines", "snapshot", "pipeline.yaml", "t")
    penstock.once()
    assert copy.dump("t", "id, b") == ["(1,x)", "(2,y)"]


def test_a_cast_that_fails_stops_and_leaves_the_table_as_it_was(penstock, shop, copy):
    begin(penstock, shop, copy, drift="apply")
    shop.run("ALTER TABLE t ALTER a TYPE int USING 0; INSERT INTO t VALUES (2, 1, 20)")
    assert 'table "t"' in penstock.once(expect=1).stderr.replace("public.", "")
    assert copy.dump("t") == ["(1,x,10)"]


def test_a_column_that_may_now_be_null_is_followed(penstock, shop, copy):
    begin(penstock, shop, copy)
    shop.run("ALTER TABLE t ALTER a DROP NOT NULL; INSERT INTO t VALUES (2, NULL, 20)")
    penstock.once()
    assert_same(shop, copy)


def test_old_rows_that_a_new_column_leaves_null_are_reported(penstock, shop, copy):
    begin(penstock, shop, copy)
    shop.run("ALTER TABLE t ADD luck float8 DEFAULT random(), ADD plain int; INSERT INTO t VALUES (2, 'y', 20)")
    configure(penstock, shop, copy, processor("expression", fields={"/twice": "${n * 2}"}))
    assert sorted(re.findall(r'WRN .*column "(\w+)" is null', penstock.once().stderr)) == ["luck", "twice"]
    assert copy.dump("t", "id, luck IS NULL, twice") == ["(1,t,)", "(2,f,40)"]


def test_old_rows_get_the_default_that_the_column_was_added_with(penstock, shop, copy):
    begin(penstock, shop, copy)
    shop.run("ALTER TABLE t ADD c int DEFAULT 5; ALTER TABLE t ALTER c SET DEFAULT 6; INSERT INTO t VALUES (2, 'y')")
    penstock.once()
    assert copy.dump("t", "id, c") == ["(1,5)", "(2,6)"]


def test_a_default_that_a_rewrite_hid_is_reported(penstock, shop, copy):
    begin(penstock, shop, copy)
    shop.run("ALTER TABLE t ADD c int DEFAULT 5; INSERT INTO t VALUES (2, 'y')")
    shop.run("VACUUM FULL t")
    stderr = penstock.once().stderr
    assert copy.dump("t") == shop.dump("t") or re.search('WRN .*"c" is null', stderr)


def test_a_default_does_not_get_past_the_step_that_masks_its_column(penstock, shop, copy):
    begin(penstock, shop, copy, processor("expression", fields={"/secret*": "masked"}))
    shop.run("ALTER TABLE t ADD secret1 text DEFAULT 'plain'; INSERT INTO t VALUES (2, 'y')")
    penstock.once()
    assert copy.dump("t", "id, secret1") in (["(1,)", "(2,masked)"], ["(1,masked)", "(2,masked)"])


@pytest.mark.parametrize("policy", ["stop", "apply"])
def test_types_and_columns_that_the_owner_chose_are_no_drift(penstock, shop, copy, policy):
    copy.run("CREATE TABLE t (id smallint PRIMARY KEY, own text DEFAULT 'mine', n text, a text)")
    types = copy.types("t")
    begin(penstock, shop, copy, drift=policy)
    shop.run("INSERT INTO t VALUES (2, 'y', 20)")
    penstock.once()
    assert (copy.types("t"), copy.dump("t")) == (types, ["(1,mine,10,x)", "(2,mine,20,y)"])


def test_new_attributes_of_a_file_extend_its_table(penstock, copy):
    declared = [{"name": "id", "type": "INTEGER", "key": True}, {"name": "price", "type": "DECIMAL(4,1)"}]
    for line in ['{"id":1,"price":1.5}\n', '{"id":2,"price":1000.25,"day":"2024-01-31"}\n']:
        penstock.append("in.jsonl", line)
        penstock.pipeline(source("in.jsonl", format="json") | {"attributes": declared}, copy.destination(table="t"))
        penstock.once()
        declared[1:] = [{"name": "price", "type": "DECIMAL(6,2)"}, {"name": "day", "type": "DATE"}]
    assert copy.dump("t") == ["(1,1.50,)", "(2,1000.25,2024-01-31)"]


def test_a_column_that_its_owner_adds_while_the_pipeline_runs_is_found(penstock, copy):
    copy.run("CREATE TABLE t (id int)")
    penstock.write("in.jsonl", '{"id":1}\n')
    penstock.pipeline(source("in.jsonl", format="json"), copy.destination(table="t"))
    running = penstock.start()
    wait_until(lambda: copy.dump("t") == ["(1)"])
    copy.run("ALTER TABLE t ADD a text")
    penstock.append("in.jsonl", '{"id":2,"a":"x"}\n')
    wait_until(lambda: len(copy.dump("t")) == 2 or running.process.poll() is not None)
    running.stop()
    assert copy.dump("t") == ["(1,)", "(2,x)"]


def test_a_table_that_was_dropped_is_created_again_with_a_warning(penstock, shop, copy):
    shop.run("CREATE TABLE u (id int PRIMARY KEY); INSERT INTO u VALUES (1)")
    begin(penstock, shop, copy)
    copy.run("DROP TABLE t")
    shop.run("INSERT INTO t VALUES (2, 'y', 20)")
    assert re.search("WRN .*was dropped", penstock.once().stderr)
    assert copy.dump("t") == ["(2,y,20)"]


TRUNCATE = "INSERT INTO t VALUES (2, 'y', 20); TRUNCATE t; INSERT INTO t VALUES (3, 'z', 30)"


@pytest.mark.parametrize(
    ("settings", "table", "ids"),
    [
        pytest.param({}, "t", ["(3)"], id="same name"),
        pytest.param({"table": "archive.renamed"}, "archive.renamed", ["(3)"], id="fixed name"),
        pytest.param({"table": 'x_{{ index .Metadata "opencdc.collection" }}'}, "x_t", ["(3)"], id="template"),
        pytest.param({"onTruncate": "skip"}, "t", ["(1)", "(2)", "(3)"], id="skipped"),
    ],
)
def test_a_truncate_empties_the_table_that_its_rows_went_to(penstock, shop, copy, settings, table, ids):
    begin(penstock, shop, copy, **settings)
    shop.run(TRUNCATE)
    penstock.once()
    assert copy.dump(table, "id") == ids


def test_a_truncate_follows_a_step_that_renames_and_spares_the_table_of_the_old_name(penstock, shop, copy):
    copy.run(TABLE + "; INSERT INTO t VALUES (9, 'own', 0)")
    begin(penstock, shop, copy, processor("expression", headers={"opencdc.collection": "renamed"}))
    shop.run(TRUNCATE)
    penstock.once()
    assert (copy.dump("renamed", "id"), copy.dump("t", "id")) == (["(3)"], ["(9)"])


def test_a_truncate_of_a_renamed_table_that_has_had_no_rows_spares_the_table_of_the_old_name(penstock, shop, copy):
    shop.run(TABLE)
    copy.run(TABLE + "; INSERT INTO t VALUES (77, 'own', 0)")
    configure(penstock, shop, copy, processor("expression", headers={"opencdc.collection": "other"}))
    penstock.once()
    shop.run("TRUNCATE t; INSERT INTO t VALUES (1, 'x', 10)")
    penstock.once()
    assert (copy.dump("t"), copy.dump("other")) == (["(77,own,0)"], ["(1,x,10)"])


def test_an_empty_table_that_a_step_renames_is_not_created_under_its_old_name(penstock, shop, copy):
    shop.run(TABLE)
    configure(penstock, shop, copy, processor("expression", headers={"opencdc.collection": "other"}))
    penstock.once()
    assert copy.dump("t") is None


def test_a_truncate_of_a_table_that_is_routed_elsewhere_spares_the_table_of_its_name(penstock, shop, copy):
    shop.run(TABLE + "; INSERT INTO t VALUES (1, 'x', 10); CREATE TABLE u (id int PRIMARY KEY)")
    shop.run("INSERT INTO u VALUES (1)")
    copy.run(TABLE + "; INSERT INTO t VALUES (77, 'own', 0)")
    penstock.pipeline(
        shop.source("*"),
        copy.destination() | {"inputs": ["selector.default"]},
        destination("out.jsonl", "file") | {"inputs": ["selector.t"]},
        processors=[processor("selector", outputs={"t": "${record:attribute('opencdc.collection') == 't'}"})],
    )
    penstock.once()
    shop.run("TRUNCATE t")
    penstock.once()
    penstock("pipelines", "snapshot", "pipeline.yaml", "t")
    penstock.once()
    assert (copy.dump("t"), copy.dump("u")) == (["(77,own,0)"], ["(1)"])


def test_a_truncate_empties_every_table_that_a_template_chose(penstock, shop, copy):
    begin(penstock, shop, copy, table="by_{{ .Payload.After.a }}")
    shop.run(TRUNCATE)
    penstock.once()
    assert [copy.dump(f"by_{letter}", "id") for letter in "xyz"] == [[], [], ["(3)"]]


def test_a_truncate_reaches_every_output_of_a_selector_and_spares_other_tables(penstock, shop, copy):
    shop.run(f"{TABLE}; INSERT INTO t VALUES (1, 'x', 10), (9, 'x', 90)")
    shop.run("CREATE TABLE u (LIKE t INCLUDING ALL); INSERT INTO u TABLE t")
    penstock.pipeline(
        shop.source("*"),
        copy.destination("large", schema="large") | {"inputs": ["selector.large"]},
        copy.destination("small", schema="small") | {"inputs": ["selector.default"]},
        processors=[processor("selector", outputs={"large": "${n > 25}"})],
    )
    penstock.once()
    shop.run(TRUNCATE)
    penstock.once()
    found = [copy.dump(table, "id") for table in ["large.t", "small.t", "large.u", "small.u"]]
    assert found == [["(3)"], [], ["(9)"], ["(1)"]]


def test_a_truncate_of_one_of_two_merged_tables_stops_until_it_is_skipped(penstock, shop, copy):
    shop.run(TABLE.replace(" t ", " u ") + "; INSERT INTO u VALUES (9, 'u', 90)")
    begin(penstock, shop, copy, table="merged")
    shop.run(TRUNCATE)
    stderr = penstock.once(expect=1).stderr
    assert "rows from elsewhere" in stderr
    assert "`onTruncate: skip`" in stderr
    assert copy.dump("merged", "id") == ["(1)", "(9)"]
    configure(penstock, shop, copy, table="merged", onTruncate="skip")
    penstock.once()
    assert copy.dump("merged", "id") == ["(1)", "(2)", "(3)", "(9)"]


def test_a_truncate_stops_at_a_table_that_another_destination_also_writes(penstock, shop, copy):
    begin(penstock, shop, copy)
    penstock.write("in.jsonl", wrapped({"id": 9, "a": "file"}))
    penstock.pipeline(source("in.jsonl", "file", format="opencdc"), copy.destination("other", table="t"))
    penstock.once()
    configure(penstock, shop, copy)
    shop.run(TRUNCATE)
    assert "rows from elsewhere" in penstock.once(expect=1).stderr
    assert copy.dump("t", "id") == ["(1)", "(9)"]


def test_tables_that_a_foreign_key_joins_are_truncated_together(penstock, shop, copy):
    for database in (shop, copy):
        database.run(TABLE + "; CREATE TABLE u (id int PRIMARY KEY REFERENCES t)")
    configure(penstock, shop, copy)
    penstock.once()
    shop.run("INSERT INTO t VALUES (1, 'x'); INSERT INTO u VALUES (1)")
    penstock.once()
    assert copy.dump("u") == ["(1)"]
    shop.run("TRUNCATE t CASCADE")
    penstock.once()
    assert (copy.dump("t"), copy.dump("u")) == ([], [])


def test_a_reader_keeps_its_rows_through_a_truncate(penstock, shop, copy):
    begin(penstock, shop, copy)
    with copy.connect() as reader:
        reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT FROM t")
        shop.run(TRUNCATE)
        penstock.once()
        assert reader.execute("SELECT id FROM t").fetchall() == [(1,)]
    assert copy.dump("t", "id") == ["(3)"]
