"""`penstock doctor`: each check fails when it should, and the SQL that it gives is the cure."""

import json
import re

import pytest
from harness import destination, processor, source, wait_until

TABLE = "CREATE TABLE t (id int PRIMARY KEY, a text)"
PARTITIONED = """CREATE TABLE t (id int, a text) PARTITION BY LIST (id); CREATE TABLE "Part" PARTITION OF t DEFAULT"""
ODD = '"Odd.Schema"."My ""T"""'


def findings(penstock, level, *arguments):
    done = penstock("doctor", "pipeline.yaml", "--json", *arguments, expect=None)
    assert done.returncode in (0, 1), done.stdout + done.stderr
    report = json.loads(done.stdout)
    found = [finding for component in report["components"] for finding in component["findings"]]
    assert report["healthy"] == (done.returncode == 0) == all(finding["level"] != "failure" for finding in found)
    return [finding for finding in found if finding["level"] == level]


def cure(penstock, database, message, level="failure", then=lambda: None):
    """Runs the SQL of the findings with this message, which must then be gone."""
    found = findings(penstock, level)
    remedies = [finding["remedy"] for finding in found if message in finding["message"]]
    assert remedies, found
    for remedy in remedies:
        database.run(re.search("run `(.*?)`", remedy)[1])
        if "pg_reload_conf()" in remedy:
            database.run("SELECT pg_reload_conf()")
            wait_until(lambda: message not in str(findings(penstock, level)))
    then()
    assert [finding for finding in findings(penstock, level) if message in finding["message"]] == []


def assert_works(penstock):
    assert findings(penstock, "failure") == []
    penstock.once()


def new_user(database, options=""):
    """Gives the name as SQL, and a URL."""
    name = f"User-{database.name}"
    database.run(f'CREATE ROLE "{name}" LOGIN {options}; REVOKE CREATE ON SCHEMA public FROM PUBLIC')
    return f'"{name}"', database.url.replace("postgres@", f"{name}@")


def capture(penstock, shop, tables="t", **settings):
    penstock.pipeline(shop.source(tables, **settings), destination("out.jsonl"))


def load(penstock, copy, **settings):
    penstock.write("in.jsonl", '{"id":1,"a":"x"}\n')
    attributes = [{"name": "id", "type": "INTEGER", "key": True}, {"name": "a", "type": "VARCHAR"}]
    rows = source("in.jsonl", format="json") | {"attributes": attributes}
    penstock.pipeline(rows, copy.destination(**{"table": "t"} | settings))


def test_a_sound_pipeline_passes_and_nothing_is_changed(penstock, shop, copy):
    shop.run(TABLE)
    penstock.pipeline(shop.source("t"), copy.destination())
    shown = penstock("doctor", "pipeline.yaml").stdout
    assert re.search(r"^p:in\n  ok .*^p:out\n  ok .*^0 failures", shown, re.DOTALL | re.MULTILINE)
    assert 'table "t" will be created' in shown
    assert shop.rows("SELECT FROM pg_publication") == []
    assert shop.rows("SELECT FROM pg_replication_slots WHERE database = current_database()") == []
    assert copy.rows("SELECT FROM pg_tables WHERE schemaname = 'public'") == []
    assert [path.name for path in penstock.folder.iterdir()] == ["pipeline.yaml"]


def test_a_running_pipeline_can_be_checked_and_its_drift_is_not_applied(penstock, shop, copy):
    shop.run(TABLE + "; INSERT INTO t VALUES (1)")
    penstock.pipeline(shop.source("t"), copy.destination())
    running = penstock.start()
    running.wait_for_log("streaming changes")
    shop.wait_to_match(copy, "t")
    shop.run("ALTER TABLE t ADD b int")
    shown = penstock("doctor", "pipeline.yaml").stdout
    assert "is being read" in shown
    assert "will have 1 column added" in shown
    running.stop()
    assert list(copy.types("t")) == ["id", "a"]


def test_json_and_text_tell_the_same(penstock, shop, copy):
    shop.run("CREATE TABLE t (id int)")
    penstock.pipeline(shop.source("t"), copy.destination())
    report = json.loads(penstock("doctor", "pipeline.yaml", "--json", expect=1).stdout)
    shown = penstock("doctor", "pipeline.yaml", expect=1).stdout
    assert list(report) == ["healthy", "components"]
    assert [component["id"] for component in report["components"]] == ["p:in", "p:out"]
    for finding in report["components"][0]["findings"]:
        assert list(finding) == ["level", "message", "remedy"]
        assert f"{finding['level']:<8}{finding['message']}\n" in shown
        assert finding["remedy"] in shown
    assert shown.splitlines()[-1].startswith("1 failure,")


def test_a_bad_pipeline_file_exits_with_2(penstock, copy):
    load(penstock, copy, drift="never")
    assert "drift" in penstock("doctor", "pipeline.yaml", expect=2).stderr


def test_server_settings_are_cured_and_a_server_out_of_reach_exits_with_3(penstock, new_server):
    server = new_server(wal_level="replica", max_wal_senders=0, max_replication_slots=0)
    shop = server.new_database()
    shop.run(TABLE)
    capture(penstock, shop)
    assert [finding["message"] for finding in findings(penstock, "failure")] == [
        "wal_level is replica",
        "max_wal_senders is 0",
        "max_replication_slots is 0",
    ]
    cure(penstock, shop, " is ", then=server.restart)

    shop.run("SELECT pg_create_physical_replication_slot('other' || n) FROM generate_series(1, 9) n")
    assert any("no slot is spare" in finding["message"] for finding in findings(penstock, "warning"))
    shop.run("SELECT pg_create_physical_replication_slot('last')")
    cure(penstock, shop, "all replication slots are in use", then=server.restart)
    assert_works(penstock)
    cure(penstock, shop, "without limit", "warning")

    server.stop()
    assert "refused" in penstock("doctor", "pipeline.yaml", expect=3).stdout
    load(penstock, shop)
    assert not json.loads(penstock("doctor", "pipeline.yaml", "--json", expect=3).stdout)["healthy"]


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        pytest.param("CREATE TABLE t (id int)", "no replica identity", id="no key"),
        pytest.param(TABLE + "; ALTER TABLE t REPLICA IDENTITY NOTHING", "no replica identity", id="identity nothing"),
        pytest.param("CREATE TABLE t (id int PRIMARY KEY DEFERRABLE)", "no replica identity", id="deferrable key"),
        pytest.param(PARTITIONED, "no replica identity", id="partitioned"),
        pytest.param(PARTITIONED + "; ALTER TABLE t REPLICA IDENTITY FULL", '"Part"', id="one partition"),
        pytest.param(
            TABLE + "; CREATE PUBLICATION conduitpub FOR TABLE t WITH (publish = 'insert')",
            "leaves out some kinds of change",
            id="only inserts published",
        ),
        pytest.param(
            PARTITIONED + "; ALTER TABLE t ADD PRIMARY KEY (id); CREATE PUBLICATION conduitpub FOR TABLE t",
            "does not send partitions",
            id="partitions published by their own names",
        ),
    ],
)
def test_a_table_that_cannot_be_captured_is_cured(penstock, shop, sql, message):
    shop.run(sql)
    capture(penstock, shop)
    cure(penstock, shop, message)
    assert_works(penstock)
    shop.run("INSERT INTO t VALUES (1); DELETE FROM t")
    penstock.once()
    assert [record["operation"] for record in penstock.records("out.jsonl")] == ["create", "delete"]


def test_a_server_that_would_make_commits_wait_for_the_pipeline_is_refused(penstock, new_server):
    # With `local`, the test's own commits wait for no standby.
    shop = new_server(synchronous_standby_names="*", synchronous_commit="local").new_database()
    shop.run(TABLE)
    capture(penstock, shop)
    [failure] = findings(penstock, "failure")
    assert "synchronous_standby_names" in failure["message"]
    assert "synchronous_standby_names" in penstock.once(expect=2).stderr
    assert shop.rows("SELECT FROM pg_replication_slots") == []
    shop.server.configure(synchronous_standby_names="standby")
    shop.server.restart()
    assert_works(penstock)


def test_a_full_identity_that_new_partitions_will_not_inherit_is_a_warning(penstock, shop):
    shop.run(PARTITIONED + '; ALTER TABLE t REPLICA IDENTITY FULL; ALTER TABLE "Part" REPLICA IDENTITY FULL')
    capture(penstock, shop)
    assert "will not inherit" in str(findings(penstock, "warning"))
    assert_works(penstock)


def test_every_missing_table_is_named(penstock, shop):
    shop.run(TABLE)
    capture(penstock, shop, ["t", "absent", "gone"])
    absent, gone = findings(penstock, "failure")
    assert "absent" in absent["message"]
    assert "gone" in gone["message"]


@pytest.mark.parametrize("table", ["t", ODD], ids=["public", "odd schema"])
def test_a_source_user_with_no_rights_is_given_each(penstock, shop, table):
    shop.run(f"""CREATE SCHEMA "Odd.Schema"; CREATE TABLE {table} (id int PRIMARY KEY); INSERT INTO {table} VALUES (1);
        ALTER TABLE {table} ENABLE ROW LEVEL SECURITY""")
    capture(penstock, shop, [table], url=new_user(shop)[1])
    for message in ["may not replicate", "may not read", "row security", "may not put the tables"]:
        cure(penstock, shop, message)
    assert_works(penstock)
    assert len(penstock.lines("out.jsonl")) == 1


def test_a_table_that_another_users_publication_lacks_is_cured(penstock, shop):
    user, url = new_user(shop, "REPLICATION")
    shop.run(f"{TABLE}; GRANT SELECT ON t TO {user}; CREATE PUBLICATION conduitpub")
    capture(penstock, shop, url=url)
    cure(penstock, shop, "may not put the tables")
    assert_works(penstock)


def test_a_slot_is_judged_against_the_state(penstock, shop):
    shop.run(TABLE)
    capture(penstock, shop)
    penstock.once()
    assert any("retains" in finding["message"] for finding in findings(penstock, "ok"))
    [unknown] = findings(penstock, "failure", "--state", "elsewhere")
    assert "logrepl.takeOver" in unknown["remedy"]

    shop.drop_slots()
    [lost] = findings(penstock, "failure")
    assert "logrepl.onLostSlot" in lost["remedy"]
    capture(penstock, shop, **{"logrepl.onLostSlot": "snapshot"})
    assert_works(penstock)


@pytest.mark.parametrize(
    ("steps", "settings", "message"),
    [
        ([processor("expression", fields={"/b": "${str:concat(a, id)}"})], {}, "an update that keeps a large value"),
        ([], {"format": "json", "json.operationField": "op"}, "would fail at p:out"),
    ],
    ids=["step", "format"],
)
def test_a_change_that_would_fail_on_an_unknown_value_is_foreseen(penstock, shop, steps, settings, message):
    shop.run(TABLE)
    penstock.pipeline(shop.source("t"), destination("out.jsonl", **settings), processors=steps)
    cure(penstock, shop, message, "warning")


def test_a_delete_that_a_table_template_cannot_place_is_foreseen(penstock, shop, copy):
    shop.run(TABLE)
    penstock.pipeline(shop.source("t"), copy.destination(table="by_{{ (or .Payload.After .Payload.Before).a }}"))
    cure(penstock, shop, "a delete from", "warning")


def test_a_file_source_that_cannot_be_read_fails(penstock, copy):
    load(penstock, copy)
    (penstock.folder / "in.jsonl").unlink()
    (penstock.folder / "in.jsonl").mkdir()
    [failure] = findings(penstock, "failure")
    assert "in.jsonl" in failure["message"]


def test_a_file_whose_first_records_all_fail_is_reported(penstock, copy):
    load(penstock, copy)
    penstock.write("in.jsonl", '{"id":"one"}\n{"id":"two"}\n')
    penstock.once(expect=1)
    [warning] = findings(penstock, "warning")
    assert warning["message"].startswith('2 of its first records would fail, as one does at p:in: column "id"')


@pytest.mark.parametrize(
    ("sql", "settings"),
    [
        pytest.param("SELECT", {}, id="public"),
        pytest.param("SELECT", {"schema": "New Rows", "stateSchema": "New Books"}, id="missing schemas"),
        pytest.param('CREATE SCHEMA "S"', {"schema": "S", "stateSchema": "S"}, id="closed schema"),
    ],
)
def test_a_destination_user_who_may_create_nothing_is_cured(penstock, copy, sql, settings):
    copy.run(sql)
    load(penstock, copy, url=new_user(copy)[1], **settings)
    assert len(findings(penstock, "failure")) == 2
    if "CREATE" in sql:
        cure(penstock, copy, "may not use schema")
    cure(penstock, copy, "cannot be created")
    assert_works(penstock)


@pytest.mark.parametrize("table", ["t", ODD], ids=["public", "odd schema"])
def test_missing_rights_on_a_table_and_on_the_positions_are_cured(penstock, copy, table):
    load(penstock, copy, table=table)
    penstock.once()
    user, url = new_user(copy)
    copy.run(f"GRANT SELECT ON {table} TO {user}")
    load(penstock, copy, table=table, url=url)
    if table == ODD:
        cure(penstock, copy, "may not use schema")
    cure(penstock, copy, "lacks rights")
    penstock.append("in.jsonl", '{"id":2}\n')
    assert_works(penstock)
    assert copy.dump(table, "id") == ["(1)", "(2)"]


def test_its_own_tables_can_be_created_for_it(penstock, copy):
    user, url = new_user(copy)
    copy.run(TABLE)
    load(penstock, copy, url=url)
    [remedy] = [each["remedy"] for each in findings(penstock, "failure") if "position" in each["message"]]
    copy.run(re.search("or run `(.*?)`", remedy, re.DOTALL)[1])
    copy.run(f"GRANT ALL ON ALL TABLES IN SCHEMA public TO {user}")
    assert_works(penstock)
    assert copy.dump("t") == ["(1,x)"]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ("id int, a text", "no unique key"),
        ("id int UNIQUE DEFERRABLE, a text", "no unique key"),
        ("id int PRIMARY KEY", 'no column "a"'),
    ],
    ids=["no key", "deferrable key", "missing column"],
)
def test_a_table_that_does_not_fit_is_cured(penstock, copy, columns, message):
    copy.run(f'CREATE SCHEMA "Odd.Schema"; CREATE TABLE {ODD} ({columns})')
    load(penstock, copy, table=ODD)
    cure(penstock, copy, message)
    if "DEFERRABLE" not in columns:
        assert_works(penstock)


def test_a_table_that_the_user_may_not_alter_fails_if_it_must_be_extended(penstock, copy):
    user, url = new_user(copy)
    copy.run(f"CREATE TABLE t (id int PRIMARY KEY); GRANT ALL ON t TO {user}; GRANT ALL ON SCHEMA public TO {user}")
    load(penstock, copy, url=url, drift="keep")
    penstock.once(expect=1)
    cure(penstock, copy, "")
    assert_works(penstock)


def test_a_dropped_column_is_found_before_a_change_meets_it(penstock, shop, copy):
    shop.run(TABLE)
    penstock.pipeline(shop.source("t"), copy.destination())
    penstock.once()
    shop.run("ALTER TABLE t DROP a; INSERT INTO t VALUES (1)")
    cure(penstock, copy, "dropped or renamed")
    assert_works(penstock)


def test_a_foreign_key_is_a_warning(penstock, copy):
    _, url = new_user(copy, "SUPERUSER")
    copy.run("CREATE TABLE parent (a text PRIMARY KEY); CREATE TABLE t (id int PRIMARY KEY, a text REFERENCES parent)")
    load(penstock, copy, url=url)
    cure(penstock, copy, "foreign key", "warning")
    assert_works(penstock)


def test_a_database_that_takes_no_writes_fails(penstock, copy):
    copy.run(f"ALTER DATABASE {copy.name} SET default_transaction_read_only = on")
    load(penstock, copy)
    assert [finding["message"] for finding in findings(penstock, "failure")] == ["the server takes no writes"]


def test_a_table_that_cannot_be_created_for_lack_of_types_fails(penstock, copy):
    load(penstock, copy)
    penstock.write("in.jsonl", '{"id":1,"more":2}\n')
    [failure] = findings(penstock, "failure")
    assert 'field "more" has no declared type' in failure["message"]
