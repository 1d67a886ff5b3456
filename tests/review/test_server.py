import signal
import socket
import subprocess
import sys
from urllib.request import ProxyHandler, build_opener


def test_the_command_prints_a_link_serves_it_and_ends_on_ctrl_c(session):
    words = ["review", str(session.path), "--no-browser", "--db", session.mirror.location]
    start = "import signal; signal.signal(2, signal.default_int_handler); import ontokit.cli as c"
    command = [sys.executable, "-c", f"{start}; c.main()", *words]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as run:
        try:
            link = run.stdout.readline().strip()
            assert link.startswith("http://127.0.0.1:")
            with build_opener(ProxyHandler({})).open(link) as page:
                assert b"mapping.csv" in page.read()
        finally:
            run.send_signal(signal.SIGINT)
        notes = run.communicate(timeout=20)[1]
    assert run.returncode == 0
    assert link.partition("token=")[2] not in notes


def test_a_taken_port_and_a_missing_file_get_one_line(cli, session):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert "is taken" in cli("review", session.path, "--port", port, status=1).stderr
    assert "no file" in cli("review", "absent.csv", status=1).stderr
