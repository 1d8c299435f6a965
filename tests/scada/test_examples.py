"""Runs each program of examples/scada against a real server of its protocol."""

import contextlib
import datetime
import queue
import random
import socket
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from servers import readings

BUILD = Path(__file__).resolve().parents[2] / "build"
PATIENCE_S = 120
STEP = datetime.timedelta(milliseconds=200)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder, draw, start = tmp_path_factory.mktemp("pump"), random.Random(0), datetime.datetime(2025, 1, 1)
    lines = ["time,flow,pressure,level"]
    for row in range(20_000):
        values = ",".join(f"{value:.3f}" for value in readings(draw, spread=1).values())
        lines.append(f"{(start + row * STEP).isoformat(timespec='milliseconds')}Z,{values}")
    (folder / "history.csv").write_text("\n".join(lines) + "\n")
    tool = BUILD / "stage/bin/gridlens"
    subprocess.run([tool, "monitor", "fit", "history.csv", "-o", "pump.model"], cwd=folder, check=True)
    return folder / "pump.model"


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextlib.contextmanager
def server(protocol, port):
    """Yields a function that sets the pump's state."""
    command = [sys.executable, Path(__file__).with_name("servers.py"), protocol, str(port)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, text=True) as process:
        try:
            yield lambda state: print(state, file=process.stdin, flush=True)
        finally:
            process.kill()


@contextlib.contextmanager
def client(protocol, port, model, state_file, station="300", last_node="level"):
    """Yields a queue of the program's news. The program must then stop cleanly on SIGTERM."""
    if protocol == "iec104":
        arguments = ["127.0.0.1", str(port), station, model, state_file, "level=1002", "flow=1001", "pressure=70000"]
    else:
        tags = ["flow=ns=2;s=flow", "pressure=ns=2;s=pressure", f"level=ns=2;s={last_node}"]
        arguments = [f"opc.tcp://127.0.0.1:{port}", model, state_file, *tags]
    news = queue.Queue()
    with subprocess.Popen(
        [BUILD / "examples/scada" / protocol, *arguments], stdout=subprocess.PIPE, text=True
    ) as process:
        reader = threading.Thread(target=lambda: [news.put(line.split(" ", 1)[1].strip()) for line in process.stdout])
        reader.start()
        try:
            yield news
        finally:
            process.terminate()
            reader.join()
    assert process.returncode == 0


def expect(news, wanted):
    """Waits for a line that holds `wanted`. Before it, only news of the link is allowed."""
    while wanted not in (line := news.get(timeout=PATIENCE_S)):
        assert line.startswith("link"), f"{line!r} came before {wanted!r}"


def expect_no_alarm(news, seconds):
    with contextlib.suppress(queue.Empty):
        while True:
            assert news.get(timeout=seconds).startswith("link")


@pytest.mark.parametrize("protocol", ["iec104", "opcua"])
def test_an_alarm_outlives_a_restart_and_the_watch_outlives_the_server(protocol, port, model, tmp_path):
    state_file = tmp_path / "pump.state"
    with contextlib.ExitStack() as first_server:
        pump = first_server.enter_context(server(protocol, port))
        with client(protocol, port, model, state_file) as news:
            expect(news, "link: up")
            pump("untrusted")
            expect_no_alarm(news, seconds=3)
            pump("faulty")
            expect(news, "pressure: ")

        with client(protocol, port, model, state_file) as news:
            expect(news, "state: restored")
            expect(news, "link: up")
            expect_no_alarm(news, seconds=2)
            pump("healthy")
            expect(news, "alarm: ended")

            first_server.close()
            expect(news, "link lost")
            with server(protocol, port) as pump:
                expect(news, "link: up")
                pump("faulty")
                expect(news, "pressure: ")


def test_a_wrong_common_address_is_named(port, model, tmp_path):
    with server("iec104", port):
        with client("iec104", port, model, tmp_path / "state") as news:
            expect(news, "link: up")
        with client("iec104", port, model, tmp_path / "state", station="7") as news:
            expect(news, "state: restored")
            expect(news, "COMMON_ADDRESS")


def test_an_unknown_node_is_named(port, model, tmp_path):
    with server("opcua", port), client("opcua", port, model, tmp_path / "state", last_node="absent") as news:
        expect(news, "ns=2;s=absent: BadNodeIdUnknown")
