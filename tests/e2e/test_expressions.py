"""Expressions through the binary, judged by Python's exact arithmetic, and what bad ones are told."""

import decimal
import json
import random
from decimal import Decimal
from fractions import Fraction

import pytest
from harness import destination, processor, source, text, wrapped

EXACT = decimal.Context(prec=1000)
MODES = ["UP", "DOWN", "CEILING", "FLOOR", "HALF_UP", "HALF_DOWN", "HALF_EVEN"]


def evaluate(penstock, rows, **fields):
    penstock.write("in.jsonl", text(rows))
    step = processor("expression", fields={f"/{name}": expression for name, expression in fields.items()})
    penstock.pipeline(source("in.jsonl", format="json"), destination("out.jsonl", format="json"), processors=[step])
    penstock.once()
    return [json.loads(line, parse_float=Decimal, parse_int=Decimal) for line in penstock.lines("out.jsonl")]


def any_decimal(generator):
    """Around the sizes at which 64 and 128 bits run out, with runs of the digits that rounding turns on."""
    digits = "".join(
        generator.choices(
            generator.choice(["0123456789", "05", "09"]), k=generator.choice([0, 1, 3, 17, 18, 35, 37, 60])
        )
    )
    number = Decimal(generator.choice("+-") + generator.choice("12589") + digits)
    number = EXACT.scaleb(number, -generator.choice([1, 1, 2, 5, 20, 40]))
    return f"{number:{generator.choice('ffE')}}".replace("E+0", "E0")


def quotient(left, right):
    exact = Fraction(left) / Fraction(right)
    least = Decimal(1).scaleb(min(left.as_tuple().exponent, 0))
    if 10**400 % exact.denominator == 0:
        result = EXACT.normalize(EXACT.divide(left, right))
        return result if result.as_tuple().exponent <= least.as_tuple().exponent else EXACT.quantize(result, least)
    result = EXACT.divide(left, right)
    return EXACT.quantize(result, min(least, Decimal(1).scaleb(result.adjusted() - 33)))


def test_decimal_arithmetic_agrees_with_python_digit_for_digit(penstock):
    generator = random.Random(3)
    rows = [f'{{"a":{any_decimal(generator)},"b":{any_decimal(generator)}}}' for _ in range(5000)]
    operators = {"sum": "+", "difference": "-", "product": "*", "quotient": "/", "rest": "%", "less": "<", "same": "=="}
    fields = {name: f"${{a {symbol} b}}" for name, symbol in operators.items()}
    fields |= {mode: f"${{sql:cast(a, 'DECIMAL(200,1)', '{mode}')}}" for mode in MODES}
    results = evaluate(penstock, rows, **fields)
    assert len(results) == len(rows)
    for row in results:
        a, b = row["a"], row["b"]
        expected = {
            "sum": EXACT.add(a, b),
            "difference": EXACT.subtract(a, b),
            "product": EXACT.multiply(a, b),
            "quotient": quotient(a, b),
            "rest": EXACT.remainder(a, b),
        } | {mode: a.quantize(Decimal("0.1"), f"ROUND_{mode}", EXACT) for mode in MODES}
        for name, number in expected.items():
            assert (row[name], row[name].as_tuple().exponent) == (number, number.as_tuple().exponent), (name, a, b)
        assert (row["less"], row["same"]) == (a < b, a == b)


@pytest.mark.parametrize(
    ("expression", "result"),
    [
        ("${cost * 1.10}", "13.7500"),
        ("${cost * (1 + 0.1 + 0.2)}", "16.250"),
        ("${cost * '1.1'}", "13.750"),
        ("${cost * -0.1}", "-1.250"),
        ("${3 * count * 1.1 * cost}", "123.750"),
        ("${cost * (0.1 + 0.2 * count)}", "8.750"),
        ("${sql:cast(count * 1.15, 'DECIMAL(9,1)', 'HALF_UP')}", "3.5"),
        ("${sql:cast(count / 9, 'DOUBLE')}", "0.3333333333333333"),
        ("${cost / 4}", "3.125"),
        ("${cost == 12.5}", "True"),
        ("${id + 1}", "9007199254740994"),
        ("${id / 1}", "9007199254740993"),
        ("${id * 1.5}", "13510798882111489.5"),
        ("${id == 9007199254740992.0}", "False"),
        ("${0.12345678901234567890123 + 1}", "1.12345678901234567890123"),
        ("${'1.5' > 1}", "True"),
        ("${absent * 2}", "None"),
        ("${huge > cost}", "True"),
        ("${cost}\n", "12.50"),
    ],
)
def test_no_digit_is_lost(penstock, expression, result):
    [row] = evaluate(
        penstock, ['{"cost":12.50,"count":3,"id":9007199254740993,"huge":1e999999999999}'], result=expression
    )
    assert str(row["result"]) == result


@pytest.mark.parametrize("expression", ["${huge + 1}", "${1 / huge}", "${huge % 7}", "${huge * huge}"])
def test_a_result_past_the_limit_is_refused(penstock, expression):
    penstock.write("in.jsonl", '{"huge":1e999999999999}\n')
    step = processor("expression", "calc", fields={"/x": expression})
    penstock.pipeline(source("in.jsonl", format="json"), destination("-"), processors=[step])
    errors = penstock.once(expect=1).stderr
    assert f'p:calc: in.jsonl:1 (byte 0): field /x = "{expression}"' in errors
    assert "limits.decimal-digits" in errors


PIPELINE = """\
version: "2.2"
pipelines:
  - id: p
    connectors:
      - {id: in, type: source, plugin: file, settings: {path: in}}
      - {id: out, type: destination, plugin: log}
    processors:
      - id: step
        plugin: expression
        settings:
          fields:
            /x: %s
"""


@pytest.mark.parametrize(
    ("written", "underlined", "remedy"),
    [
        ("${record:valu('/a')}", "record:valu", 'did you mean "record:value"?'),
        ("${trim(a)}", "trim", 'did you mean "str:trim"?'),
        ("é ${1 + record:value('/a', 2)}", "record:value('/a', 2)", "write record:value(path)"),
        ("${record:exists('a')}", "'a'", "write it like /name[0]"),
        ("${a = 1}", "=", "compare with =="),
        ("'${''it'' == }'", "}", ""),
        ('"${\\"a\\" bad 1}"', "bad", ""),
        (">-\n              ${1 +\n                nope(2)}", "nope", ""),
        ("${1 + 2", "${", "add }"),
    ],
)
def test_validate_underlines_what_is_wrong(penstock, written, underlined, remedy):
    penstock.write("pipeline.yaml", PIPELINE % written)
    report = penstock("validate", "pipeline.yaml", expect=2).stderr
    line, marks = report.splitlines()[1:3]
    assert line[marks.index("^") : marks.rindex("^") + 1] == underlined
    assert remedy in report


@pytest.mark.parametrize(
    "expression",
    ["(" * 100_000 + "1", "1" + "+a" * 100_000, "-" * 100_000 + "1", "a" + ".b" * 100_000],
    ids=["nested", "sum", "signs", "members"],
)
def test_an_expression_that_is_too_deep_is_refused(penstock, expression):
    penstock.write("pipeline.yaml", PIPELINE % f"${{{expression}}}")
    assert "too deep" in penstock("validate", "pipeline.yaml", expect=2).stderr


def test_variables_are_not_replaced_in_expressions(penstock):
    penstock.write("in.jsonl", '{"HOME":"a field"}\n')
    step = processor("expression", fields={"/a": "${HOME} $HOME", "/b": "${env:value('SITE')}"})
    penstock.pipeline(source("${INPUT}", format="json"), destination("-", format="json"), processors=[step])
    done = penstock.once(env={"INPUT": "in.jsonl", "HOME": "/home", "SITE": "a}'b"})
    assert json.loads(done.stdout) == {"HOME": "a field", "a": "a field $HOME", "b": "a}'b"}
    assert "warning" not in done.stderr


def routed(penstock, condition, *steps, **settings):
    outputs = [
        destination(name, name, format="json", **settings) | {"inputs": [f"selector.{name}"]}
        for name in ("chosen", "default")
    ]
    penstock.pipeline(
        source("in.jsonl", format="opencdc"),
        *outputs,
        processors=[*steps, processor("selector", outputs={"chosen": condition})],
    )


@pytest.mark.parametrize("condition", ["n > 1", "${a} && ${b}"])
def test_a_condition_that_is_text_is_refused(penstock, condition):
    routed(penstock, condition)
    assert "put the whole condition in one ${ }" in penstock("validate", "pipeline.yaml", expect=2).stderr


def test_each_output_stays_a_true_copy_of_the_rows_that_it_selects(penstock):
    generator = random.Random(5)
    table, changes = {}, []
    for _ in range(5000):
        key = generator.randrange(40)
        old, new = table.pop(key, None), {"id": key, "n": generator.randrange(10)}
        operation = "create" if old is None else generator.choice(["update", "update", "delete"])
        before = generator.choice([old, old and {"id": key}, None])
        after = None if operation == "delete" else table.setdefault(key, new)
        changes.append(wrapped(None, operation, key={"id": key}, payload={"before": before, "after": after}))
    penstock.write("in.jsonl", "".join(changes))
    routed(penstock, "${n >= 5}", operationField="op")
    penstock.once()
    for name, wanted in [("chosen", True), ("default", False)]:
        copy = {}
        for row in penstock.records(name):
            operation = row.pop("op")
            assert operation != "create" or row["id"] not in copy
            copy.pop(row["id"], None)
            if operation != "delete":
                copy[row["id"]] = row
        assert copy == {key: row for key, row in table.items() if (row["n"] >= 5) == wanted}


@pytest.mark.parametrize(("expression", "varies"), [("${uuid:uuid()}", True), ("${n}", False)])
def test_where_a_route_can_differ_on_replay_nothing_is_skipped(penstock, expression, varies):
    penstock.write("in.jsonl", wrapped({"n": 1}))
    routed(penstock, "${not empty tag}", processor("expression", "tag", fields={"/tag": expression}))
    assert ('"chosen" may get records again' in penstock("validate", "pipeline.yaml").stderr) == varies
    penstock.once()
    penstock.query_state("DELETE FROM entries WHERE owner = 'p'")  # As if the position had not been saved.
    penstock.once()
    assert len(penstock.lines("chosen")) == (2 if varies else 1)
