from scripts.count_tests import summary


def test_outcomes_of_all_reports_are_summed(tmp_path):
    unit, end_to_end = tmp_path / "unit.xml", tmp_path / "pytest.xml"
    unit.write_text('<s><testcase/><testcase status="notrun"/><testcase><failure/><failure/></testcase></s>')
    end_to_end.write_text("<s><testcase/><testcase/><testcase><skipped/></testcase><testcase><error/></testcase></s>")
    assert summary([unit, end_to_end]) == "3 passed, 2 failed, 2 skipped"


def test_suite_that_left_no_report_is_a_failure(tmp_path):
    assert summary([tmp_path / "unit.xml"]) == "0 passed, 1 failed, 0 skipped"
