"""A mock model server on loopback that makes scripted tool calls and records the requests."""

import json
import threading
import uuid
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]


@dataclass
class ToolCall:
    # The tool name, as NAME or NAMESPACE.NAME.
    tool: str
    # A string is free-form input, such as a patch.
    arguments: Json | str
    id: str = field(default_factory=lambda: f"call_{uuid.uuid4().hex}")
    # All text that was new in the request after this call.
    response_text: str = ""


@dataclass
class Conversation:
    prompt: str
    calls: list[ToolCall]
    # All text in the first request.
    initial_text: str = ""
    turn_count: int = 0
    # Everything that the client printed for the user.
    client_output: str = ""
    # All text that was new in the requests after the model ended its turn.
    follow_up_text: str = ""
    seen_texts: Counter[str] = field(default_factory=Counter)

    def handle_request(self, texts: Counter[str]) -> ToolCall | None:
        new_text = "\n".join((texts - self.seen_texts).elements())
        self.seen_texts = texts
        if self.turn_count == 0:
            self.initial_text = new_text
        elif self.turn_count <= len(self.calls):
            self.calls[self.turn_count - 1].response_text = new_text
        else:
            self.follow_up_text += new_text
        self.turn_count += 1
        return self.calls[self.turn_count - 1] if self.turn_count <= len(self.calls) else None


def iterate_strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from iterate_strings(item)


def stream_anthropic_messages(call: ToolCall | None) -> Iterator[Json]:
    usage = {"input_tokens": 10, "output_tokens": 10}
    message = {"id": uuid.uuid4().hex, "role": "assistant", "content": [], "usage": usage}
    yield {"type": "message_start", "message": {"type": "message", "model": "script", **message}}
    block: Json = {"type": "text", "text": ""}
    content = {"type": "text_delta", "text": "Finished."}
    if call:
        block = {"type": "tool_use", "id": call.id, "name": call.tool, "input": {}}
        content = {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": content}
    yield {"type": "content_block_stop", "index": 0}
    reason = "tool_use" if call else "end_turn"
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
    yield {"type": "message_stop"}


def stream_openai_responses(call: ToolCall | None) -> Iterator[Json]:
    item: Json
    match call:
        case ToolCall(tool, str(text), id):
            item = {"type": "custom_tool_call", "call_id": id, "name": tool, "input": text}
        case ToolCall(tool, arguments, id):
            namespace, _, name = tool.rpartition(".")
            item = {"type": "function_call", "call_id": id, "name": name, "namespace": namespace or None}
            item["arguments"] = json.dumps(arguments)
        case None:
            item = {"type": "message", "role": "assistant"}
            item["content"] = [{"type": "output_text", "text": "Finished."}]
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": uuid.uuid4().hex}}


def stream_openai_chat(call: ToolCall | None) -> Iterator[Json]:
    delta: Json = {"content": "Finished."}
    if call:
        kind, key, value = (
            ("custom", "input", call.arguments)
            if isinstance(call.arguments, str)
            else ("function", "arguments", json.dumps(call.arguments))
        )
        tool_call = {"index": 0, "id": call.id, "type": kind, kind: {"name": call.tool, key: value}}
        delta = {"tool_calls": [tool_call]}
    choice = {"index": 0, "delta": {"role": "assistant", **delta}}
    choice["finish_reason"] = "tool_calls" if call else "stop"
    yield {"id": uuid.uuid4().hex, "object": "chat.completion.chunk", "choices": [choice]}


def stream_gemini_content(call: ToolCall | None) -> Iterator[Json]:
    part: Json = {"text": "Finished."}
    if call:
        part = {"functionCall": {"name": call.tool, "args": call.arguments}}
    yield {"candidates": [{"finishReason": "STOP", "content": {"role": "model", "parts": [part]}}]}


# Keyed by the suffix of the request path.
STREAM_FUNCTIONS: dict[str, Callable[[ToolCall | None], Iterator[Json]]] = {
    "/messages": stream_anthropic_messages,
    "/responses": stream_openai_responses,
    "/chat/completions": stream_openai_chat,
    ":streamGenerateContent": stream_gemini_content,
}


class MockModelServer(ThreadingHTTPServer):
    """Also the agents' proxy. It forwards nothing, so that they reach no other host."""

    def __init__(self, conversations: list[Conversation]) -> None:
        super().__init__(("127.0.0.1", 0), RequestHandler)
        self.conversations = conversations
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def server_close(self) -> None:
        self.shutdown()
        super().server_close()

    def find_next_call(self, request: Json) -> ToolCall | None:
        # A request without tools is auxiliary, such as one for the session title.
        if not request.pop("tools", None):
            return None
        texts = Counter(iterate_strings(request))
        for conversation in self.conversations:
            if any(conversation.prompt in text for text in texts):
                return conversation.handle_request(texts)
        return None


class RequestHandler(BaseHTTPRequestHandler):
    server: MockModelServer

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        path = self.path.partition("?")[0]
        stream_function = next((stream_function for suffix, stream_function in STREAM_FUNCTIONS.items() if path.endswith(suffix)), None)
        if stream_function is None:
            self.send_error(404)
            return
        stream = ""
        for event in stream_function(self.server.find_next_call(json.loads(body))):
            stream += f"event: {event['type']}\n" if "type" in event else ""
            stream += f"data: {json.dumps(event)}\n\n"
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Content-Length", str(len(stream)))
        self.end_headers()
        self.wfile.write(stream.encode())

    def log_message(self, format: str, *args: Any) -> None:
        """Suppresses the request log."""
