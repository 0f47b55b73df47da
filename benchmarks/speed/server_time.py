"""A TCP relay, in a process of its own, that measures how long a server has had some request in hand."""

import asyncio
import multiprocessing
from contextlib import contextmanager, suppress
from time import monotonic


@contextmanager
def relayed(port):
    """The relay's port, and a function that gives the server's milliseconds since it was last called."""
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("spawn").Process(target=_serve, args=(port, theirs), daemon=True)
    process.start()
    try:
        yield ours.recv(), lambda: ours.send(None) or ours.recv()
    finally:
        process.terminate()


def _serve(port, pipe):
    spans = []  # from a request's first byte to its answer's last

    async def relay(client_in, client_out):
        server_in, server_out = await asyncio.open_connection("127.0.0.1", port)
        span = None

        async def copy(source, sink, is_answer):
            nonlocal span
            with suppress(ConnectionError):
                while data := await source.read(2**16):
                    if is_answer and span:
                        span[1] = monotonic()
                    elif span is None or span[1] > span[0]:
                        spans.append(span := [monotonic()] * 2)
                    sink.write(data)
            sink.close()

        await asyncio.gather(copy(client_in, server_out, False), copy(server_in, client_out, True))

    def report():
        pipe.recv()
        total = covered = 0
        for start, end in spans:
            total += max(0, end - max(start, covered))
            covered = max(covered, end)
        spans.clear()
        pipe.send(total * 1000)

    async def main():
        server = await asyncio.start_server(relay, "127.0.0.1", 0)
        pipe.send(server.sockets[0].getsockname()[1])
        asyncio.get_running_loop().add_reader(pipe.fileno(), report)
        await server.serve_forever()

    asyncio.run(main())
