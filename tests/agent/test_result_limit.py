import json

from woo_assist.agent.prompt import fixed_prompt
from woo_assist.agent.tools import MAX_RESULT_BYTES, model_text


def test_whole_rows_are_dropped_and_counted():
    rows = [{"id": id, "name": "é" * 200} for id in range(100)]
    text = model_text({"total": 100, "filters": ["a"], "order": {"notes": rows}})
    result = json.loads(text)
    kept = result["order"]["notes"]
    assert MAX_RESULT_BYTES - 450 < len(text.encode()) <= MAX_RESULT_BYTES
    assert kept == rows[: len(kept)]
    assert result["rows_left_out_for_size"] == {"order.notes": 100 - len(kept)}
    assert result["filters"] == ["a"]


def test_a_result_with_no_rows_to_drop_is_refused_by_name():
    assert json.loads(model_text({"text": "x" * 20_000})) == {"error": "The result is over the limit of 16 KB."}


def test_the_prompt_is_under_4_kb():
    assert len(fixed_prompt().encode()) < 4096
