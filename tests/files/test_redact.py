"""A redacted session has no source, value or output in any byte, and still tells its story."""

import json
import sqlite3
import struct
from contextlib import closing
from pathlib import Path

import pytest

PROGRAM = Path(__file__).parent / "programs/with_secrets.py"
SECRETS = [b"secret_", b"7654321", b"7.65432", b"import numpy", struct.pack("<f", 7654321), struct.pack("<i", 7654321)]


def secrets_in(session):
    content = session.read_bytes()
    return [secret for secret in SECRETS if secret in content or secret in content.lower()]


def redact(tfscope, session, copy):
    done = tfscope("redact", session, "-o", copy)
    assert done.returncode == 0, done.stderr
    return json.loads(tfscope("report", copy, "--format", "json").stdout)


def story(report):
    return [
        (each["name"], each["calls"], [(trace["cause"], trace["nodes"]) for trace in each["traces"]])
        for each in report["functions"]
    ]


@pytest.mark.parametrize(
    ("backend", "command"),
    [("embedded", "run"), ("embedded", "compare"), ("tensorflow", "run")],
)
def test_nothing_is_left(tfscope, tmp_path, backend, command):
    run = tfscope.record(PROGRAM, tmp_path, "--", "SECRET_argument", backend=backend, command=command)
    assert len(secrets_in(run.session)) >= 4
    original = run.session.read_bytes()
    copy = tmp_path / "copy.tfscope"
    report = redact(tfscope, run.session, copy)
    assert secrets_in(copy) == []
    assert run.session.read_bytes() == original
    assert story(report) == story(run.report())
    assert {"retracing", "stale_capture"} <= {finding["kind"] for finding in report["findings"]}
    assert "redacted" in [gap["what"] for gap in report["not_seen"]]
    assert (report["exit"]["error"]["type"], report["exit"]["error"]["message"]) == ("ValueError", "")
    for format in ("text", "html", "csv", "perfetto"):
        assert "step" in tfscope("report", copy, "--format", format).stdout
    assert "LeakyRelu" in tfscope("graph", copy, "--function", "step", "--format", "dot").stdout
    assert tfscope("fix", copy).returncode == 0
    if backend == "tensorflow":
        assert "tanh" in tfscope("graph", copy, "--function", "compiled", "--format", "hlo").stdout


def test_what_is_not_listed_stays_out(tfscope, record, tmp_path):
    run = record("import tensorflow as tf\ntf.function(lambda x: x)(tf.ones([]))")
    with closing(sqlite3.connect(run.session)) as connection:
        connection.executescript("""
            PRAGMA secure_delete = OFF;
            CREATE TABLE later(text);
            INSERT INTO later VALUES('SECRET_table');
            ALTER TABLE site ADD COLUMN later DEFAULT 'SECRET_column';
            INSERT INTO observation(run, kind, data) VALUES(1, 'later', '{"text": "SECRET_kind"}'),
                (1, 'layer', '{"later": "SECRET_field", "parameters": "SECRET_type"}');
            UPDATE cache_key SET tree = json_set(tree, '$.later', 'SECRET_key', '$.parameters[0].type.later', 7654321);
            UPDATE graph SET details = json_set(details, '$.later', 'SECRET_detail'),
                graph_def = CAST(graph_def || x'fa7f07' || 'SECRET_' AS BLOB);
            UPDATE run SET environment = json_set(environment, '$.later', 'SECRET_variable');
            INSERT INTO notice(run, text) VALUES(1, 'SECRET_notice'), (2, printf('%.9000c', 'x') || 'SECRET_freed');
            DELETE FROM notice WHERE run = 2;
        """)
    redact(tfscope, run.session, tmp_path / "copy.tfscope")
    assert secrets_in(tmp_path / "copy.tfscope") == []


def test_a_session_of_format_1(tfscope, root, tmp_path):
    session = root / "tests/fixtures/sessions/format-1.tfscope"
    before = json.loads(tfscope("report", session, "--format", "json").stdout)
    assert story(redact(tfscope, session, tmp_path / "copy.tfscope")) == story(before)


def test_it_replaces_neither_its_session_nor_another_kind_of_file(tfscope, record, tmp_path):
    run = record("print('kept')")
    assert "the session itself" in tfscope("redact", run.session, "-o", run.session).stderr
    assert tfscope("redact", run.session, "-o", tmp_path / "script.py").returncode == 125
    assert (tmp_path / "script.py").read_text() == "print('kept')"
    assert run.rows("SELECT text FROM source") == [("print('kept')",)]
