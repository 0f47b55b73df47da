"""A scripted model on 127.0.0.1 that speaks Chat Completions, Responses and Anthropic Messages.

A script is a function from the conversation so far to the next reply:

    with Endpoint(lambda talk: Call("done") if "Welcome" in talk.last else Call("look")) as endpoint:
        os.environ.update(endpoint.env("anthropic"))
"""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

FORMATS = ("openai", "anthropic")


@dataclass
class Call:
    tool: str
    arguments: dict | str = field(default_factory=dict)  # a string is sent as it is (Chat Completions only)


@dataclass
class Reply:
    """A script may also return just the text, one Call, or a list of them."""

    text: str = ""
    calls: list[Call] = field(default_factory=list)
    cut_off: bool = False
    refused: bool = False


@dataclass
class Http:
    """A raw answer in place of a reply."""

    status: int
    body: object = None
    headers: dict = field(default_factory=dict)


@dataclass
class Message:
    role: str  # system, user, assistant or tool
    text: str


class Conversation:
    """One request, the same in any format."""

    def __init__(self, body, headers):
        self.body = body
        self.headers = headers
        self.tools = [tool.get("function", tool)["name"] for tool in body.get("tools", [])]
        self.messages = [Message("system", _text(body["system"]))] if "system" in body else []
        for message in body.get("messages") or map(_as_message, body["input"]):
            content = message.get("content")
            blocks = content if isinstance(content, list) else []
            results = [Message("tool", _text(b["content"])) for b in blocks if b["type"] == "tool_result"]
            self.messages += results or [Message(message["role"], _text(content))]

    @property
    def turn(self):
        """How many replies the model has given."""
        return sum(message.role == "assistant" for message in self.messages)

    @property
    def last(self):
        return self.messages[-1].text

    @property
    def results(self):
        return [message.text for message in self.messages if message.role == "tool"]


def in_order(*replies):
    """A script that gives these replies, one to each request, and then repeats the last."""
    queue = list(replies)
    return lambda _: queue.pop(0) if len(queue) > 1 else queue[0]


class Endpoint(ThreadingHTTPServer):
    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = script
        self.requests = []
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.crash = None

    def env(self, provider="openai", model="scripted"):
        """The variables that make byrote use this endpoint."""
        base_url = self.url if provider == "anthropic" else f"{self.url}/v1"
        return {"BYROTE_MODEL": f"{provider}:{model}", f"{provider.upper()}_BASE_URL": base_url}

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
        if self.crash:
            raise self.crash


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        talk = Conversation(body, {name.lower(): value for name, value in self.headers.items()})
        self.server.requests.append(talk)
        try:
            answer = self.server.script(talk)
        except (AssertionError, AttributeError, LookupError, StopIteration, TypeError, ValueError) as crash:
            self.server.crash = crash  # raised again in the test, where it can be seen
            answer = Http(400, {"error": {"message": "The script crashed."}})
        if not isinstance(answer, Http):
            encode = _message if "/messages" in self.path else _response if "input" in body else _completion
            answer = Http(200, encode(_reply(answer), talk))
        raw = isinstance(answer.body, str)
        payload = (answer.body if raw else json.dumps(answer.body)).encode()
        self.send_response(answer.status)
        headers = {"Content-Type": "text/html" if raw else "application/json", **answer.headers}
        for name, value in {**headers, "Content-Length": len(payload)}.items():
            self.send_header(name, value)
        with suppress(ConnectionError):  # the client may have stopped waiting
            self.end_headers()
            self.wfile.write(payload)

    def log_message(self, *_):
        pass


def _as_message(item):
    if item.get("type") == "function_call_output":
        return {"role": "tool", "content": item["output"]}
    return {"role": "assistant"} | item


def _text(content):
    if isinstance(content, list):
        return "\n".join(block["text"] for block in content if block["type"] == "text")
    return content or ""


def _reply(answer):
    if isinstance(answer, Reply):
        return answer
    if isinstance(answer, str):
        return Reply(answer)
    return Reply(calls=answer if isinstance(answer, list) else [answer])


def _tokens(talk):
    return len(json.dumps(talk.body)) // 4, 20


def _completion(reply, talk):
    calls = [
        {
            "id": f"call_{talk.turn}_{index}",
            "type": "function",
            "function": {
                "name": call.tool,
                "arguments": json.dumps(call.arguments)
                if isinstance(call.arguments, dict)
                else call.arguments,
            },
        }
        for index, call in enumerate(reply.calls)
    ]
    message = {"role": "assistant", "content": reply.text or None, "tool_calls": calls or None}
    reason = "length" if reply.cut_off else "tool_calls" if calls else "stop"
    reason = "content_filter" if reply.refused else reason
    read, written = _tokens(talk)
    return {
        "id": f"scripted_{talk.turn}",
        "object": "chat.completion",
        "created": 1,
        "model": talk.body["model"],
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        "usage": {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written},
    }


def _response(reply, talk):
    calls = _completion(reply, talk)["choices"][0]["message"]["tool_calls"]
    read, written = _tokens(talk)
    return {
        "id": f"scripted_{talk.turn}",
        "object": "response",
        "created_at": 1,
        "model": talk.body["model"],
        "status": "completed",
        "output": [{"type": "function_call", "call_id": call["id"], **call["function"]} for call in calls],
        "usage": {"input_tokens": read, "output_tokens": written, "total_tokens": read + written},
    }


def _message(reply, talk):
    reason = "max_tokens" if reply.cut_off else "tool_use" if reply.calls else "end_turn"
    calls = [
        {"type": "tool_use", "id": f"call_{talk.turn}_{index}", "name": call.tool, "input": call.arguments}
        for index, call in enumerate(reply.calls)
    ]
    read, written = _tokens(talk)
    return {
        "id": f"scripted_{talk.turn}",
        "type": "message",
        "role": "assistant",
        "model": talk.body["model"],
        "content": ([{"type": "text", "text": reply.text}] if reply.text else []) + calls,
        "stop_reason": "refusal" if reply.refused else reason,
        "usage": {"input_tokens": read, "output_tokens": written},
    }
