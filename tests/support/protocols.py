"""Lets the scripted endpoint speak Responses, Messages and Ollama's protocol too.

A script is written once, in chat-completions chunks. A protocol here refuses what its provider refuses, reads a request
into that same form, and turns the chunks into its own events.
"""

import hashlib
import json
import re

_ENDINGS = {
    "stop": (None, "end_turn"),
    "tool_calls": (None, "tool_use"),
    "length": ("max_output_tokens", "max_tokens"),
    "content_filter": ("content_filter", "refusal"),
}


class Refused(Exception):
    pass


def require(holds, why):
    if not holds:
        raise Refused(why)


def signature(*signed):
    return hashlib.sha256(json.dumps(signed, sort_keys=True).encode()).hexdigest()[:16]


def _function(name, parameters):
    return {"type": "function", "function": {"name": name, "parameters": parameters}}


def _add_call(messages, call_id, name, arguments):
    if not messages or messages[-1]["role"] != "assistant":
        messages.append({"role": "assistant", "content": None})
    made = {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}
    messages[-1].setdefault("tool_calls", []).append(made)


class _Translation:
    """Follows the chunks of one reply as a run of blocks: reasoning, text and calls."""

    def __init__(self, body):
        self.body = body
        self.blocks = []
        self._open = None
        self._ending = "stop"

    def events(self, part):
        if "choices" not in part:
            return [part]
        if "usage" in part:
            return [*self._close_block(), *self.end(_ENDINGS.get(self._ending, (self._ending,) * 2), part["usage"])]
        choice = part["choices"][0]
        delta, self._ending = choice["delta"], choice["finish_reason"] or self._ending
        events = self.start() if "role" in delta else []
        pieces = [(kind, delta[kind], {}) for kind in ("reasoning", "content") if delta.get(kind)]
        pieces += [(made["index"], made["function"].get("arguments", ""), made) for made in delta.get("tool_calls", ())]
        for kind, text, made in pieces:
            if kind != self._open:
                events += self._close_block()
                self._open = kind
                events += self.open(kind, made)
            events += self.grow(kind, text)
        return events

    @staticmethod
    def frame(event):
        return f"event: {event['type']}\ndata: {json.dumps(event)}\n\n"

    def _close_block(self):
        kind, self._open = self._open, None
        return [] if kind is None else self.close(kind)


class Responses(_Translation):
    @staticmethod
    def as_chat(body, headers):
        require(body.get("store") is False, "the conversation would be stored")
        messages = [{"role": "system", "content": body["instructions"]}] if "instructions" in body else []
        items = body["input"]
        for item, following in zip(items, [*items[1:], {}], strict=True):
            match item["type"]:
                case "message":
                    messages.append({"role": item["role"], "content": item["content"]})
                case "function_call":
                    _add_call(messages, item["call_id"], item["name"], item["arguments"])
                case "function_call_output":
                    messages.append({"role": "tool", "tool_call_id": item["call_id"], "content": item["output"]})
                case _:
                    require(item.get("encrypted_content") == signature(body["model"]), "reasoning cannot be decrypted")
                    require("call_id" in following or following.get("role") == "assistant", "reasoning leads nowhere")
        tools = {"tools": [_function(t["name"], t["parameters"]) for t in body["tools"]]} if "tools" in body else {}
        return {"model": body["model"], "messages": messages, **tools}

    def start(self):
        return [self._event("created", response=self._response("in_progress"))]

    def open(self, kind, made):
        item = {"id": f"item_{len(self.blocks)}"}
        if kind == "reasoning":
            item |= {"type": "reasoning", "summary": []}
        elif kind == "content":
            item |= {"type": "message", "role": "assistant", "status": "in_progress", "content": []}
        else:
            item |= {"type": "function_call", "call_id": made["id"], "name": made["function"]["name"], "arguments": ""}
        self.blocks.append(item)
        self._text = ""
        return [self._event("output_item.added", output_index=len(self.blocks) - 1, item=dict(item))]

    def grow(self, kind, text):
        self._text += text
        where = {"item_id": self.blocks[-1]["id"], "output_index": len(self.blocks) - 1, "delta": text}
        if kind == "reasoning":
            return [self._event("reasoning_summary_text.delta", summary_index=0, **where)]
        if kind == "content":
            return [self._event("output_text.delta", content_index=0, logprobs=[], **where)]
        return [self._event("function_call_arguments.delta", **where)]

    def close(self, kind):
        item = self.blocks[-1]
        if kind == "reasoning":
            sealed = signature(self.body["model"]) if "include" in self.body else None
            item |= {"summary": [{"type": "summary_text", "text": self._text}], "encrypted_content": sealed}
        elif kind == "content":
            item |= {"status": "completed", "content": [{"type": "output_text", "text": self._text, "annotations": []}]}
        else:
            item["arguments"] = self._text
        return [self._event("output_item.done", output_index=len(self.blocks) - 1, item=item)]

    def end(self, endings, usage):
        sent, output = usage["prompt_tokens"], usage.get("completion_tokens", 0)
        counts = {"input_tokens": sent, "output_tokens": output, "total_tokens": sent + output}
        cached = {"cached_tokens": 0, "cache_write_tokens": 0} | usage.get("prompt_tokens_details", {})
        counts |= {"input_tokens_details": cached, "output_tokens_details": {"reasoning_tokens": 0}}
        status, why = ("incomplete", {"reason": endings[0]}) if endings[0] else ("completed", None)
        return [self._event(status, response=self._response(status) | {"usage": counts, "incomplete_details": why})]

    def _response(self, status):
        fixed = {"id": "resp_1", "object": "response", "created_at": 0, "error": None, "tools": []}
        choices = {"parallel_tool_calls": True, "tool_choice": "auto"}
        return fixed | choices | {"model": self.body["model"], "status": status, "output": list(self.blocks)}

    def _event(self, name, **fields):
        return {"type": f"response.{name}", "sequence_number": 0, **fields}


class Messages(_Translation):
    @staticmethod
    def as_chat(body, headers):
        require("anthropic-version" in headers and "max_tokens" in body, "a version and max_tokens are required")
        require("tools" in body or "tool_choice" not in body, "tool_choice needs tools")
        messages = [{"role": "system", "content": block["text"]} for block in body.get("system", ())]
        ids = []
        for at, message in enumerate(body["messages"]):
            require(message["role"] == ("user", "assistant")[at % 2] and message["content"], "roles must alternate")
            for block in message["content"]:
                match block["type"]:
                    case "text":
                        require(block["text"].strip(), "text must not be blank")
                        messages.append({"role": message["role"], "content": block["text"]})
                    case "tool_use":
                        require(re.fullmatch(r"[\w-]+", block["id"]) and block["id"] not in ids, "bad or repeated id")
                        ids.append(block["id"])
                        _add_call(messages, block["id"], block["name"], json.dumps(block["input"]))
                    case "tool_result":
                        messages.append(
                            {"role": "tool", "tool_call_id": block["tool_use_id"], "content": block["content"]}
                        )
                    case _:
                        bound = Messages.sign(body, body["messages"][:at], block["thinking"])
                        require(block["signature"] == bound, "the block is bound to a different conversation")
        on_offer = () if body.get("tool_choice") == {"type": "none"} else body.get("tools", ())
        tools = {"tools": [_function(tool["name"], tool["input_schema"]) for tool in on_offer]} if on_offer else {}
        return {"model": body["model"], "messages": messages, **tools}

    @staticmethod
    def sign(body, before, thinking):
        return signature(body["model"], body.get("system"), body.get("tools"), before, thinking)

    def start(self):
        message = {"id": "msg_1", "type": "message", "role": "assistant", "model": self.body["model"], "content": []}
        return [{"type": "message_start", "message": message | {"usage": {"input_tokens": 0, "output_tokens": 1}}}]

    def open(self, kind, made):
        if kind == "reasoning":
            block = {"type": "thinking", "thinking": "", "signature": ""}
        elif kind == "content":
            block = {"type": "text", "text": ""}
        else:
            block = {"type": "tool_use", "id": made["id"], "name": made["function"]["name"], "input": {}}
        self.blocks.append("")
        return [self._event("start", content_block=block)]

    def grow(self, kind, text):
        self.blocks[-1] += text
        deltas = {"reasoning": ("thinking_delta", "thinking"), "content": ("text_delta", "text")}
        name, field = deltas.get(kind, ("input_json_delta", "partial_json"))
        return [self._event("delta", delta={"type": name, field: text})]

    def close(self, kind):
        signed = {"type": "signature_delta", "signature": self.sign(self.body, self.body["messages"], self.blocks[-1])}
        return [self._event("delta", delta=signed)] * (kind == "reasoning") + [self._event("stop")]

    def end(self, endings, usage):
        details = usage.get("prompt_tokens_details", {})
        cached, written = details.get("cached_tokens", 0), details.get("cache_write_tokens", 0)
        counts = {"cache_read_input_tokens": cached, "cache_creation_input_tokens": written}
        counts["input_tokens"] = usage["prompt_tokens"] - cached - written
        counts["output_tokens"] = usage.get("completion_tokens", 0)
        return [
            {"type": "message_delta", "delta": {"stop_reason": endings[1]}, "usage": counts},
            {"type": "message_stop"},
        ]

    def _event(self, name, **fields):
        return {"type": f"content_block_{name}", "index": len(self.blocks) - 1, **fields}


class Ollama(_Translation):
    @staticmethod
    def as_chat(body, _headers):
        messages = []
        for message in body["messages"]:
            messages.append({name: value for name, value in message.items() if name != "tool_calls"})
            for made in message.get("tool_calls", ()):
                function = made["function"]
                require(isinstance(function["arguments"], dict), "arguments must be an object")
                _add_call(messages, made["id"], function["name"], json.dumps(function["arguments"]))
        return body | {"messages": messages}

    @staticmethod
    def frame(event):
        return json.dumps(event) + "\n"

    def start(self):
        return []

    def open(self, _kind, made):
        self._made, self._text = made, ""
        return []

    def grow(self, kind, text):
        self._text += text
        field = {"reasoning": "thinking", "content": "content"}.get(kind)
        return [self._event(**{field: text})] if field else []

    def close(self, kind):
        if isinstance(kind, str):
            return []
        function = {"name": self._made["function"]["name"], "arguments": json.loads(self._text)}
        return [self._event(tool_calls=[{"id": self._made["id"], "function": function}])]

    def end(self, _endings, usage):
        counts = {"prompt_eval_count": usage["prompt_tokens"], "eval_count": usage.get("completion_tokens", 0)}
        return [self._event() | {"done": True, "done_reason": self._ending.replace("tool_calls", "stop"), **counts}]

    def _event(self, **fields):
        return {"model": self.body["model"], "message": {"role": "assistant", "content": "", **fields}, "done": False}


TRANSLATIONS = {"/v1/responses": Responses, "/v1/messages": Messages, "/api/chat": Ollama}
APIS = ("chat", "responses", "messages")
