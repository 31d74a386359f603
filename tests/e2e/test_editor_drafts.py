"""Drafts: saving, secrets, problems and previews."""

from api_client import pipeline_text
from editor_client import Draft, staff, target
from harness import wait_until

MAPPED = pipeline_text(staff(), target(["SRC"], {"name": "WHO", "type": "VARCHAR(3)", "expression": "SRC.NAME"}))
PASSWORD = "hunter-2-Zq"


def test_a_file_that_changed_on_disk_is_not_overwritten(penstock):
    draft = Draft(penstock, MAPPED)
    draft.edit("addAttribute", component="TGT")
    draft.path.write_text(MAPPED + "# theirs\n")
    draft.post("save", expect=409)
    assert draft.path.read_text() == MAPPED + "# theirs\n"
    draft.edit("reload")
    draft.edit("addAttribute", component="TGT")
    assert not draft.post("save")["isDirty"]
    assert "ATTR_1" in draft.path.read_text() and draft.path.read_text().endswith("# theirs\n")


def test_a_dry_run_stands_in_only_for_the_same_gesture_on_the_same_text(penstock):
    draft = Draft(penstock, MAPPED)
    gesture = {"component": "TGT", "index": 0, "values": {"expression": "SRC.ID"}}
    draft.post("edit", op="setAttribute", **gesture, dryRun=True)
    draft.edit("setAttribute", component="TGT", index=0, values={"name": "WHOM"})
    assert draft.expressions("TGT") == {"WHOM": "SRC.NAME"}
    draft.edit("setAttribute", **gesture)
    assert draft.expressions("TGT") == {"WHOM": "SRC.ID"}
    draft.edit("undo")
    tried = draft.post("edit", op="setAttribute", **gesture, dryRun=True)
    draft.edit("setAttribute", **gesture)
    assert draft.view["text"] == tried["text"] and draft.expressions("TGT") == {"WHOM": "SRC.ID"}


def test_a_problem_points_at_its_cell_and_a_dry_run_changes_nothing(penstock):
    draft = Draft(penstock, MAPPED)
    view = draft.post(
        "edit", op="setAttribute", component="TGT", index=0, values={"expression": "SRC.NAMES"}, dryRun=True
    )
    assert [(each["component"], each["attribute"], each["cell"]) for each in view["problems"]] == [
        ("TGT", 0, "expression")
    ]
    draft.edit("setSettings", component="SRC", settings={"format": "jsno"})
    assert ("SRC", None, "format") in [
        (each["component"], each["attribute"], each["cell"]) for each in draft.view["problems"]
    ]
    assert draft.expressions("TGT") == {"WHO": "SRC.NAME"}


def test_a_password_is_kept_unseen_until_its_address_changes(penstock):
    draft = Draft(penstock, MAPPED)
    draft.edit("addComponent", kind="target", plugin="kafka", id="K")
    draft.edit(
        "setSettings", component="K", settings={"servers": "127.0.0.1:1", "saslUsername": "u", "saslPassword": PASSWORD}
    )
    assert PASSWORD not in str(draft.view)
    draft.edit("renameComponent", component="K", id="TOPIC")
    assert PASSWORD not in str(draft.post("save")) and PASSWORD in draft.path.read_text()
    draft.edit("setSettings", component="TOPIC", settings={"servers": "127.0.0.1:2"})
    assert "saslPassword" in draft.view["notice"]
    draft.post("save")
    assert PASSWORD not in draft.path.read_text()


def test_a_path_outside_the_folder_is_neither_previewed_nor_saved(penstock):
    penstock.write("private.jsonl", '{"ID":1,"NAME":"eve"}\n')
    draft = Draft(penstock, MAPPED)
    draft.edit("setSettings", component="SRC", settings={"path": "private.jsonl"})
    assert "api.allowed-paths" in draft.view["problems"][0]["remedy"]
    draft.post("preview", expect=400)
    draft.post("save", expect=400)


def test_a_preview_keeps_its_records_between_edits_until_it_is_refreshed(penstock):
    draft = Draft(penstock, MAPPED)
    assert draft.arrivals() == [{"/WHO": "ann"}]
    penstock.write("pipelines/staff.jsonl", '{"ID":2,"NAME":"bob"}\n')
    draft.edit("setAttribute", component="TGT", index=0, values={"expression": "str:toUpper(NAME)"})
    assert draft.arrivals() == [{"/WHO": "ANN"}]
    assert draft.arrivals(refresh=True) == [{"/WHO": "BOB"}]


def test_a_preview_registers_no_schema(penstock):
    settings = {"schema.strategy": "autoRegister", "schema.autoRegister.subject": "staff"}
    steps = [{"id": "E", "plugin": "avro.encode", "settings": settings}]
    draft = Draft(penstock, pipeline_text(staff(), target(["E"]), processors=steps))
    assert len(draft.arrivals()) == 1
    assert draft.api.get("/subjects") == []


def test_what_has_a_saved_position_keeps_its_id(penstock):
    draft = Draft(penstock, MAPPED)
    draft.api.post("/v1/pipelines/p/start")
    wait_until(lambda: penstock.lines("pipelines/out.jsonl"))
    draft.api.post("/v1/pipelines/p/stop")
    assert "saved position" in draft.refusal("renameComponent", component="SRC", id="S2")
    assert "saved position" in draft.refusal("setPipeline", key="id", value="q")
    draft.edit("addComponent", kind="target", plugin="log")
    assert draft.edit("renameComponent", component="TGT_1", id="LOG")


def test_a_preview_shows_what_lies_before_an_error(penstock):
    draft = Draft(penstock, MAPPED)
    draft.edit("setAttribute", component="TGT", index=0, values={"expression": "1 +"})
    [record] = draft.post("preview")["sources"][0]["records"]
    assert [step["id"] for step in record["steps"]] == ["SRC"]


def test_sample_changes_become_a_test_that_notices_a_change(penstock):
    draft = Draft(penstock, MAPPED)
    ann, long = {"ID": "1", "NAME": "007", "HIRED": None}, {"ID": "1", "NAME": "annabel", "HIRED": None}
    changes = [{"operation": "create", "after": ann}, {"operation": "update", "before": ann, "after": long}]
    for name in ("first", "second: again"):
        assert draft.post("tests", name=name, samples={"SRC": changes}) == {"file": "p.test.yaml"}
    assert "2 passed" in str(penstock("test", "pipelines"))
    draft.edit("setAttribute", component="TGT", index=0, values={"type": "VARCHAR(9)"})
    draft.post("tests", expect=400, name="unsaved", samples={"SRC": changes})
    draft.post("save")
    assert "2 failed" in str(penstock("test", "pipelines", expect=1))


def test_a_table_is_read_into_attributes_and_closes_the_list(penstock, copy):
    copy.run("CREATE TABLE people (no int PRIMARY KEY, who varchar(9) NOT NULL, since date DEFAULT now())")
    draft = Draft(
        penstock,
        pipeline_text(staff(), copy.destination("TGT") | {"attributes": [{"name": "WHO", "expression": "NAME"}]}),
    )
    assert draft.post("tables", component="TGT") == {"tables": ["people"]}
    draft.edit("bindTable", component="TGT", table="people")
    assert draft.written("TGT")["attributes"] == [
        {"name": "no", "type": "INTEGER", "key": True, "expression": ""},
        {"name": "who", "type": "VARCHAR(9)", "notNull": True, "expression": "NAME"},
        {"name": "since", "type": "DATE", "default": "now()", "expression": ""},
    ]
    assert "existing table" in draft.refusal("drop", "SRC", attributes=[0], to="TGT")
    assert "nobody" in draft.refusal("bindTable", component="TGT", table="nobody")
