"""An answer's tables hold the same cells by rows, by columns and packed."""

import base64
import json
import math
import struct
from random import Random

import httpx
import numpy as np
import pytest

from jmprior.operations.columns import FEW_ROWS, ROWS_AT_ONCE, Table
from jmprior.operations.examples import EXAMPLES
from jmprior.operations.registry import OPERATIONS, execute
from jmprior.operations.replies import to_json
from tests.support import normal, term

AWKWARD = ["100%", "%b %s %%", 'a "b", c', ",\n  ", "\0", "back\\", "µ×", "],[", "null", None]


def cells(column):
    if isinstance(column, list):
        return column
    if "float64" in column:
        return [None if math.isnan(x) else x for (x,) in struct.iter_unpack("<d", base64.b64decode(column["float64"]))]
    return [column["repeat"]] * column["times"]


def assert_same(by_rows, other):
    assert list(other) == list(by_rows)
    for field, rows in by_rows.items():
        if isinstance(rows, list) and field not in ("terms", "causes", "columns"):
            assert set().union(*rows) <= set(other[field]) != set()
            for name, column in other[field].items():
                assert cells(column) == [row.get(name) for row in rows], (field, name)
        else:
            assert other[field] == rows


@pytest.mark.parametrize("size", [0, 1, FEW_ROWS, ROWS_AT_ONCE, ROWS_AT_ONCE + 1, 2 * ROWS_AT_ONCE + 7])
@pytest.mark.parametrize("seed", range(len(AWKWARD)))
def test_rows_are_written_as_they_would_be_one_by_one(size, seed):
    dice = Random(seed)
    numbers = [0.0, 1.0, -1e300, 5e-324, 0.1 + 0.2, math.inf, -math.inf, math.nan]
    columns = [
        ("same", [AWKWARD[seed]] * size),
        *((f"text{i}", dice.choices([*AWKWARD, 1, 2.5, True], k=size)) for i in range(seed % 3)),
        *((f"figure{i}", dice.choices(numbers, k=size)) for i in range(1 + seed % 4)),
        *((f"figure_of_nulls{i}", [math.nan] * size) for i in range(seed % 3)),
    ]
    dice.shuffle(columns)
    expected = [
        {name: None if name.startswith("figure") and not math.isfinite(own[i]) else own[i] for name, own in columns}
        for i in range(size)
    ]
    table = Table({name: np.array(own) if name.startswith("figure") else own for name, own in columns})
    assert json.loads(to_json(table)) == expected


@pytest.mark.parametrize("form", ["columns", "packed"])
@pytest.mark.parametrize("name", [name for name, operation in OPERATIONS.items() if not operation.media_types])
def test_every_operation_answers_in_every_form(name, form):
    body = json.dumps(EXAMPLES[name]).encode()
    assert_same(json.loads(execute(name, body).body), json.loads(execute(name, body, form=form).body))


@pytest.mark.parametrize("form", ["columns", "packed"])
@pytest.mark.parametrize("count", [2, 2000], ids=["on the event loop", "in another process"])
def test_over_http_with_figures_that_overflow(service_url, form, count):
    body = {"terms": [term(normal())], "contrasts": [{"by": 1 + 999 * i} for i in range(count)], "levels": [0.5, 0.9]}
    url = f"{service_url}/v1/hazard-ratios"
    by_rows = httpx.post(url, json=body, timeout=60).json()
    assert by_rows["hazard_ratios"][-1]["upper"] is None
    assert_same(by_rows, httpx.post(f"{url}?other=1&tables={form.title()}", json=body, timeout=60).json())


@pytest.mark.parametrize("name", ["compare", "update"])
def test_each_specification_keeps_its_own_rows_in_a_long_table(name):
    """The specifications change in the middle of the pieces in which rows are written."""
    moves = range(1, ROWS_AT_ONCE // 2 + 30)
    body = EXAMPLES[name] | {"contrasts": [{"by": by} for by in moves], "thresholds": [0.8, 1.5]}
    whole = json.loads(execute(name, json.dumps(body).encode()).body)
    last = json.loads(execute(name, json.dumps(body | {"contrasts": [{"by": moves[-1]}]}).encode()).body)
    assert_same(whole, json.loads(execute(name, json.dumps(body).encode(), form="packed").body))
    for table, figure in (("hazard_ratios", "log_upper"), ("probabilities", "p_above")):
        assert len(whole[table]) == len(moves) * len(last[table])
        found = [row for row in whole[table] if row["label"] == last[table][0]["label"]]
        for row, alone in zip(found, last[table], strict=True):
            assert row["specification"] == alone["specification"]
            assert row[figure] == pytest.approx(alone[figure], rel=1e-6, abs=0)


def test_a_batch_gives_each_answer_in_the_form_and_a_problem_as_it_is():
    rows = [{"operation": "hazard-ratios", "body": body} for body in (EXAMPLES["hazard-ratios"], {})]
    body = json.dumps({"requests": rows}).encode()
    plain, other = (json.loads(execute("batch", body, form=form).body)["answers"] for form in ("rows", "columns"))
    assert_same(plain[0]["body"], other[0]["body"])
    assert plain[1] == other[1]


@pytest.mark.parametrize("query", ["tables=cols", "tables=", "tables=rows&tables=columns", "tables=%ff"])
def test_an_unknown_form_is_refused(service_url, query):
    response = httpx.post(f"{service_url}/v1/hazard-ratios?{query}", json=EXAMPLES["hazard-ratios"])
    assert response.status_code == 422
    assert "rows, columns, packed" in response.json()["detail"]


@pytest.mark.parametrize(
    ("operation", "query", "field"),
    [
        ("hazard-ratios", "level=0.9", "levels"),
        ("draws", "tables=columns&Seed=2", "seed"),
        ("curves", "levels%5B%5D=0.9", "levels"),
        ("figures", "format", "format"),
    ],
)
def test_a_field_in_the_address_is_refused(service_url, operation, query, field):
    problem = httpx.post(f"{service_url}/v1/{operation}?{query}", json=EXAMPLES[operation], timeout=60).json()
    assert (problem["status"], problem["code"], problem["errors"][0]["path"]) == (422, "invalid_request", field)


def test_a_field_in_a_batchs_address_fails_the_requests_that_have_it(service_url):
    rows = [{"operation": name, "body": EXAMPLES[name]} for name in ("hazard-ratios", "draws")]
    answers = httpx.post(f"{service_url}/v1/batch?seed=2", json={"requests": rows}, timeout=60).json()["answers"]
    assert [row["status"] for row in answers] == [200, 422]


def test_a_proxys_parameters_change_nothing(service_url):
    body = json.dumps(EXAMPLES["hazard-ratios"]).encode()
    response = httpx.post(f"{service_url}/v1/hazard-ratios?subscription-key=1&_w_=2", content=body)
    assert response.content == execute("hazard-ratios", body).body
