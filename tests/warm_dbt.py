"""A dbt that has already started. Importing dbt and parsing its macros takes longer than most of the tests' runs.

A server does both once, and then forks for each run. So every run is the real dbt in a process of its own, with the
caller's folder, environment and streams. `executable()` gives a program that stands in for `dbt` and asks that server.
"""

import atexit
import functools
import gc
import hashlib
import importlib
import json
import marshal
import multiprocessing.util
import os
import selectors
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import traceback
from pathlib import Path

MACROS = Path(__file__).parent.parent / "macros"

NOT_ALLOWED = "This test starts dbt, so it needs @pytest.mark.dbt."
LOADED_BY_A_RUN = ["dbt.adapters.duckdb.environments.local", "dbt.task.build", "dbt_common.clients.agate_helper"]
# dbt makes the code that stores each kind of node when it first meets one.
EVERY_KIND_OF_NODE = """
sources: [{name: raw, tables: [{name: orders, columns: [{name: id}]}]}]
groups: [{name: team, owner: {name: team}}]
exposures: [{name: page, type: analysis, owner: {name: team}, depends_on: ["ref('warm')"]}]
models: [{name: warm, versions: [{v: 1}], columns: [{name: id, data_tests: [unique]}]}]
"""

CLIENT = """#!/bin/sh
"exec" "{python}" "-IS" "$0" "$@"
import json, os, socket, sys

with socket.socket(socket.AF_UNIX) as server:
    server.connect({address!r})
    socket.send_fds(server, [b"."], [0, 1, 2])
    server.sendall(json.dumps([sys.argv[1:], os.getcwd(), dict(os.environ)]).encode() + b"\\n")
    answer = server.recv(1)
sys.exit(answer[0] if answer else "The warm dbt ended without an exit code.")
"""


def check_allowed():
    assert "COVENANT_TESTS_NO_DBT" not in os.environ, NOT_ALLOWED


def executable():
    check_allowed()
    return start_server()


@functools.cache
def start_server():
    """The server ends with this process."""
    folder = Path(tempfile.mkdtemp(prefix="covenant-dbt-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    address = str(folder / "socket")
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address)
        listener.listen()
        command = [sys.executable, __file__, str(folder), str(listener.fileno())]
        server = subprocess.Popen(command, cwd=folder, stdin=subprocess.PIPE, pass_fds=[listener.fileno()])
    atexit.register(server.communicate)
    program = folder / "dbt"
    program.write_text(CLIENT.format(python=sys.executable, address=address), encoding="utf-8")
    program.chmod(0o755)
    return program


def cache_jinja(folder):
    """Parse and compile each text once. Both caches go by the text, so an edited file is never served stale."""
    from dbt_common.clients.jinja import MacroFuzzEnvironment
    from dbt_common.tests import enable_test_caching

    enable_test_caching()
    compile_anew = MacroFuzzEnvironment.compile

    # Compiled code is kept in files, so that a fork can leave it to the next one.
    def compile_once(environment, source, *arguments, **options):
        if arguments or options or not isinstance(source, str):
            return compile_anew(environment, source, *arguments, **options)
        file = folder / hashlib.sha256(ascii((type(environment).__name__, source)).encode()).hexdigest()
        if file.exists():
            return marshal.loads(file.read_bytes())
        code = compile_anew(environment, source)
        with tempfile.NamedTemporaryFile(dir=folder, delete=False) as unfinished:
            marshal.dump(code, unfinished.file)
        Path(unfinished.name).replace(file)
        return code

    MacroFuzzEnvironment.compile = compile_once


def warm_up(folder):
    """Parse a project that has the package's macros. That opens no database, which a fork could not share."""
    from dbt.cli.main import dbtRunner

    for module in LOADED_BY_A_RUN:
        importlib.import_module(module)

    project = folder / "project"
    shutil.copytree(MACROS, project / "macros")
    settings = {"name": "covenant", "profile": "warm", "flags": {"send_anonymous_usage_stats": False}}
    (project / "dbt_project.yml").write_text(json.dumps(settings))
    (project / "profiles.yml").write_text("warm: {target: dev, outputs: {dev: {type: duckdb}}}")
    (project / "models").mkdir()
    (project / "models/warm_v1.sql").write_text("select id from {{ source('raw', 'orders') }}")
    (project / "models/warm.yml").write_text(EVERY_KIND_OF_NODE)
    # The static parser starts threads. A fork has none of them, and would wait for them for ever.
    options = ["--no-static-parser", "--project-dir", str(project), "--profiles-dir", str(project)]
    # The second parse is a partial one, which has code of its own to load. A fault shows in the runs that follow.
    for _ in range(2):
        dbtRunner().invoke(["parse", "--log-level", "none", "--log-level-file", "none", *options])


def serve(folder, listener):
    """Runs until standard input closes, which it does when the process that started the server ends."""
    gc.disable()
    cache_jinja(folder)
    warm_up(folder)
    gc.collect()
    gc.freeze()
    assert len(list(Path("/proc/self/task").glob("*"))) <= 1, "Warming up started a thread, so a fork could hang."
    forks = []
    waiting = selectors.DefaultSelector()
    waiting.register(listener, selectors.EVENT_READ)
    waiting.register(sys.stdin, selectors.EVENT_READ)
    while all(ready.fileobj is listener for ready, _ in waiting.select()):
        with listener.accept()[0] as client:
            forks.append(os.fork())
            if forks[-1] == 0:
                answer(client)
    # Forks count towards the suite's CPU time only once they are waited for.
    for fork in forks:
        os.waitpid(fork, 0)


def answer(client):
    """Carries out one run, in a fork, and never returns."""
    try:
        for number, stream in enumerate(socket.recv_fds(client, 1, 3)[1]):
            os.dup2(stream, number)
            os.close(stream)
        arguments, folder, environment = json.loads(client.makefile().readline())
        os.chdir(folder)
        os.environ.clear()
        os.environ.update(environment)
        threading.Thread(target=end_with_client, args=[client], daemon=True).start()
        code = run_dbt(arguments)
        # A fork ends without Python's clean-up, which would free the semaphores of dbt's locks.
        multiprocessing.util._run_finalizers()
        sys.stdout.flush()
        sys.stderr.flush()
        client.send(bytes([code]))
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(0)


def end_with_client(client):
    """A caller that runs out of patience kills the stand-in, and means the run."""
    client.recv(1)
    os.kill(os.getpid(), signal.SIGKILL)


def run_dbt(arguments):
    from dbt.adapters.duckdb.connections import DuckDBConnectionManager
    from dbt.cli.main import cli

    sys.argv = ["dbt", *arguments]
    try:
        cli(prog_name="dbt")
    except SystemExit as ending:
        return ending.code or 0
    finally:
        # The caller may open the database as soon as it has the exit code.
        DuckDBConnectionManager.close_all_connections()
        gc.collect()


if __name__ == "__main__":
    # This folder has one named dbt, which must not be taken for a part of the real one.
    del sys.path[0]
    serve(Path(sys.argv[1]), socket.socket(fileno=int(sys.argv[2])))
