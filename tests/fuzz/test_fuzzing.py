"""libFuzzer on each decoder that we wrote, and damaged sessions through every command that reads one."""

import os
import random
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

SECONDS = int(os.environ.get("FUZZ_SECONDS", "30"))


@pytest.fixture(scope="module")
def fuzzer(root):
    for command in (["cmake", "--preset", "fuzz"], ["cmake", "--build", "build-fuzz", "--target", "fuzzer"]):
        done = subprocess.run(command, cwd=root, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout[-4000:] + done.stderr[-4000:]
    return root / "build-fuzz/bin/fuzzer"


@pytest.mark.full
@pytest.mark.parametrize("target", ["events", "xspace", "graph", "bundle"])
def test_libfuzzer_finds_nothing(fuzzer, tmp_path, target):
    environment = {**os.environ, "FUZZ_TARGET": target, "FUZZ_CORPUS": str(tmp_path)}
    command = [fuzzer, f"-max_total_time={SECONDS}", "-timeout=20", "-close_fd_mask=2", tmp_path]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stderr[-6000:]


def scramble_values(session, chance):
    odd = [None, -1, 0, 2, 10**6, -(2**63), 2**63 - 1, "", "x", "[]", '{"a": [1]}', b"\xff\x00"]
    with closing(sqlite3.connect(session)) as connection, connection:
        tables = [name for (name,) in connection.execute("SELECT name FROM sqlite_schema WHERE type = 'table'")]
        for table in chance.sample(tables, 4):
            column = chance.choice([row[1] for row in connection.execute(f"PRAGMA table_info({table})") if not row[5]])
            connection.execute(f"UPDATE OR IGNORE {table} SET {column} = ?", [chance.choice(odd)])


def scramble_bytes(session, chance):
    data = bytearray(session.read_bytes())
    for _ in range(300):
        data[chance.randrange(100, len(data))] = chance.randrange(256)
    session.write_bytes(data[: chance.choice([len(data), chance.randrange(len(data))])])


@pytest.mark.parametrize("damage", [scramble_values, scramble_bytes])
def test_a_damaged_session_is_read_or_refused(record, tfscope, root, tmp_path, damage):
    whole = record(root / "tests/cases/diagnosis/warmup_regression.py").session
    readers = [["report", "--format", name] for name in ("text", "json", "html", "csv", "perfetto")]
    readers += [["check"], ["graph", "--format", "svg", "-o", tmp_path / "graph.svg"], ["diff", whole]]
    for seed in range(80):
        session = shutil.copy(whole, tmp_path / "damaged.tfscope")
        damage(session, random.Random(seed))
        command, *arguments = readers[seed % len(readers)]
        done = tfscope(command, session, *arguments, timeout=60, text=False)
        assert done.returncode in (0, 1, 2, 125), (seed, command, arguments, done.returncode)
        assert done.returncode in (0, 1) or done.stderr.startswith(b"tfscope: "), (seed, done.stderr)
