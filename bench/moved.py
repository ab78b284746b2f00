"""What the rows take from the product that release 0.1.0 kept in another place, or under another name."""

# ruff: noqa: F401

from woo_assist.resources import app_root

IS_RELEASE = not (app_root() / "woo_assist" / "llm").is_dir()

if IS_RELEASE:
    from woo_assist.agent.bounds import Bounds
    from woo_assist.agent.nudges import Nudges
    from woo_assist.agent.result_limit import MAX_RESULT_BYTES, model_text
    from woo_assist.chat.completions import CompletionsChat as ModelChat
    from woo_assist.chat.endpoint import Endpoint, RequestOptions, StaticToken
    from woo_assist.chat.wire import CONSOLE_PREFIX
    from woo_assist.db.ids import new_id
    from woo_assist.telemetry.derive import entries_of_turn, entry_of, summarise
    from woo_assist.telemetry.desk import TelemetryDesk as TelemetryActions
    from woo_assist.telemetry.kinds import to_ms
    from woo_assist.tools.builtin import BuiltinTools
    from woo_assist.workbench.pinned import pinned_content

    from woo_assist.ui.session import COOKIE
else:
    from woo_assist.agent.loop import Bounds, Nudges
    from woo_assist.agent.tools import MAX_RESULT_BYTES, model_text
    from woo_assist.clock import to_ms
    from woo_assist.conversations.pinned import pinned_content
    from woo_assist.db.engine import new_id
    from woo_assist.llm.chat import ModelChat
    from woo_assist.llm.endpoint import Endpoint, RequestOptions, StaticToken
    from woo_assist.llm.wire import CONSOLE_PREFIX
    from woo_assist.telemetry.actions import TelemetryActions
    from woo_assist.telemetry.recorder import entries_of_turn, entry_of, summarise
    from woo_assist.tools.definition import BuiltinTools
    from woo_assist.web.sign_in_page import COOKIE
