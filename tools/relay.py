#!/usr/bin/env python3
"""An OpenAI-compatible endpoint whose replies come from a shell, so a model with no API can be the model.

  relay.py serve PORT DIR           then set OPENAI_BASE_URL=http://127.0.0.1:PORT/v1
  relay.py next DIR                 wait for a request, and print what is new in it
  relay.py answer DIR TOOL [JSON]   call a tool, then print the next request
  relay.py answer DIR --text TEXT   reply without a call, then print the next request

DIR keeps every request and reply, and transcript.md. The relay reports no token counts.
"""

import argparse
import json
import select
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

POLL_SECONDS = 0.05
GRACE_SECONDS = 2  # a client that only renews its connection is back well within this


class Folder:
    """The files through which the server and the shell talk."""

    def __init__(self, path):
        self.path = Path(path)
        self.waiting = self.path / "waiting"  # holds the number of the request that needs an answer
        self.over = self.path / "over"

    def request(self, number):
        return self.path / f"request-{number:03}.json"

    def reply(self, number):
        return self.path / f"reply-{number:03}.json"

    def unanswered(self):
        try:
            number = int(self.waiting.read_text())
        except FileNotFoundError:
            return None
        return None if self.reply(number).exists() else number

    def record(self, text):
        with (self.path / "transcript.md").open("a", encoding="utf-8") as transcript:
            transcript.write(text + "\n\n")


def publish(path, value):
    draft = path.with_suffix(".draft")
    draft.write_text(json.dumps(value))
    draft.replace(path)


def news(request):
    """The messages since the model last spoke, and the tools if it has not spoken yet."""
    messages = request["messages"]
    spoken = [index for index, message in enumerate(messages) if message["role"] == "assistant"]
    sections = []
    for message in messages[spoken[-1] + 1 if spoken else 0 :]:
        content = message["content"]
        text = content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)
        sections.append(f"## {message['role']}\n{text}")
    if not spoken:
        tools = [tool["function"] for tool in request.get("tools", [])]
        lines = [f"{t['name']}: {t.get('description', '')}\n  {json.dumps(t['parameters'])}" for t in tools]
        sections.insert(-1, "\n".join(["## tools", *lines]))
    return "\n\n".join(sections)


class Relay(ThreadingHTTPServer):
    def __init__(self, port, folder):
        super().__init__(("127.0.0.1", port), Handler)
        self.folder = folder
        self.number = len(list(folder.path.glob("request-*.json")))
        self.one_at_a_time = threading.Lock()
        self.connections = set()
        self.left_at = None

    def service_actions(self):
        if self.left_at and not self.connections and time.monotonic() > self.left_at + GRACE_SECONDS:
            self.left_at = None
            self.folder.over.touch()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"  # the client keeps its connection for as long as the conversation lasts

    def handle(self):
        self.server.connections.add(self)
        try:
            super().handle()
        finally:
            self.server.connections.discard(self)

    def finish(self):
        if getattr(self, "command", None) == "POST":
            self.server.left_at = time.monotonic()
        super().finish()

    def do_POST(self):
        if not self.path.endswith("/chat/completions") or "Origin" in self.headers:  # no web page may ask
            self.send_error(404)
            return
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with self.server.one_at_a_time:
            message = self.relay(request)
        if message is None:
            self.close_connection = True
            return
        reason = "tool_calls" if "tool_calls" in message else "stop"
        completion = {
            "id": f"relay-{self.server.number}",
            "object": "chat.completion",
            "created": int(time.time()),
            "model": request["model"],
            "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        }
        payload = json.dumps(completion).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(payload)))
        self.end_headers()
        self.wfile.write(payload)

    def relay(self, request):
        """The shell's answer, or None if the client hangs up first."""
        folder = self.server.folder
        number = self.server.number = self.server.number + 1
        folder.over.unlink(missing_ok=True)
        folder.record(news(request))
        publish(folder.request(number), request)
        publish(folder.waiting, number)
        try:
            while not folder.reply(number).exists():
                if select.select([self.connection], [], [], POLL_SECONDS)[0]:
                    return None
        finally:
            folder.waiting.unlink()
        return json.loads(folder.reply(number).read_text())

    def log_message(self, *_):
        pass


def serve(folder, options):
    folder.path.mkdir(parents=True, exist_ok=True, mode=0o700)
    folder.waiting.unlink(missing_ok=True)
    folder.over.unlink(missing_ok=True)
    with Relay(options.port, folder) as relay:
        print(f"OPENAI_BASE_URL=http://127.0.0.1:{relay.server_port}/v1", flush=True)
        relay.serve_forever(POLL_SECONDS)


def show_next(folder, options):
    deadline = time.monotonic() + options.wait
    while (number := folder.unanswered()) is None:
        if folder.over.exists():
            print("The conversation is over.")
            return
        if time.monotonic() > deadline:
            print(f"Nothing came in {options.wait:g} seconds. Run `next` to wait again.")
            return
        time.sleep(POLL_SECONDS)
    print(news(json.loads(folder.request(number).read_text())))


def answer(folder, options):
    if (options.tool is None) == (options.text is None):
        sys.exit("Give either TOOL and JSON, or --text.")
    if (number := folder.unanswered()) is None:
        sys.exit("No request is waiting for an answer. Run `next` first.")
    message = {"role": "assistant", "content": options.text}
    if options.tool:
        function = {"name": options.tool, "arguments": options.json}
        message["tool_calls"] = [{"id": f"call_{number}", "type": "function", "function": function}]
    folder.record(f"## assistant\n{f'{options.tool} {options.json}' if options.tool else options.text}")
    publish(folder.reply(number), message)
    show_next(folder, options)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)
    serving, waiting, answering = (commands.add_parser(name) for name in ("serve", "next", "answer"))
    serving.add_argument("port", type=int, help="0 takes a free one")
    for command, action in (serving, serve), (waiting, show_next), (answering, answer):
        command.add_argument("dir")
        command.set_defaults(action=action)
    answering.add_argument("tool", nargs="?")
    answering.add_argument("json", nargs="?", default="{}")
    answering.add_argument("--text")
    for command in waiting, answering:
        command.add_argument("--wait", type=float, default=100, help="seconds to wait for a request")
    options = parser.parse_args()
    options.action(Folder(options.dir), options)


if __name__ == "__main__":
    main()
