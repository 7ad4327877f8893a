"""The report formats, on a script whose names try to be markup and formulas."""

import csv
import io
import json
import re
import shutil
import subprocess
from html.parser import HTMLParser

import jsonschema
import pytest

MARKUP = "<script>alert(1)</script>{{style}}\"'&"
FORMULA = "=1+1"
SECRET = "hunter2"

SCRIPT = f"""
    import tensorflow as tf

    def scale(x, label):
        return x * 31337.0  # {SECRET} </pre><img src=x onerror=alert(2)>

    def shift(x):
        return tf.tanh(x @ x) + 1.0

    scale.__name__, shift.__name__ = {MARKUP!r}, {FORMULA!r}
    scale, shift = tf.function(scale), tf.function(shift)
    x = tf.ones([4, 4])
    for step in range(8):
        scale(x, f"{SECRET}<b>{{step}}")
    for step in range(40):
        shift(x)
    raise ValueError("{SECRET}")
"""


@pytest.fixture(scope="module")
def hostile(tfscope, tmp_path_factory):
    run = tfscope.record(SCRIPT, tmp_path_factory.mktemp("hostile"), "--", SECRET, command="compare")
    assert run.status == 1, run.stderr
    return run


def exported(run, format, *options):
    path = run.session.with_suffix(f".{format}")
    done = run.tfscope("report", run.session, "--format", format, "-o", path, *options)
    assert done.returncode == 0, done.stderr
    return path


def needs_window(build):
    if not (build / "bin/tfscope-gui").exists():
        pytest.skip("this is a server build")


def pdf_text(path):
    return subprocess.run(["pdftotext", "-layout", path, "-"], capture_output=True, text=True, check=True).stdout


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


def test_html_opens_with_no_error_and_no_request(hostile, tmp_path):
    path = exported(hostile, "html")
    browser = subprocess.run(
        [
            shutil.which("chromium") or "chromium-browser",
            "--headless",
            "--no-sandbox",
            "--disable-gpu",
            "--disable-background-networking",
            "--disable-component-update",
            "--host-resolver-rules=MAP * ~NOTFOUND",
            "--enable-logging=stderr",
            f"--user-data-dir={tmp_path}",
            "--dump-dom",
            path.as_uri(),
        ],
        capture_output=True,
        text=True,
        timeout=200,
    )
    assert browser.returncode == 0, browser.stderr
    # The page's policy forbids every request, and Chromium logs each one that it blocks, as it does bad SVG.
    assert "default-src 'none'" in browser.stdout
    assert [line for line in browser.stderr.splitlines() if "CONSOLE" in line] == []
    page = Page(browser.stdout)
    assert not page.tags & {"script", "img", "iframe", "object"}
    assert all(value.startswith(("#", "data:")) for name, value in page.attributes if name in ("href", "src"))
    assert MARKUP in page.text and "</pre><img src=x" in page.text
    assert re.findall(r"<h2>(.*?)</h2>", browser.stdout) == [
        "Verdicts",
        "Findings",
        "Steps",
        "Memory",
        "Where the time went",
        "Eager against graph",
        "Caches",
        "Graphs",
        "Timelines",
        "Top ops",
        "Environment",
    ]


def test_pdf_has_the_same_content_on_numbered_pages(hostile, build):
    needs_window(build)
    text = pdf_text(exported(hostile, "pdf"))
    pages = text.rstrip("\f").split("\f")
    assert len(pages) > 1
    assert all(f"{number} of {len(pages)}" in page for number, page in enumerate(pages, 1))
    assert "<script>alert(1)</script>" in text and FORMULA in text
    for title in re.findall(r"<h2>(.*?)</h2>", exported(hostile, "html").read_text()):
        assert title in text


TALL = """
    import tensorflow as tf

    @tf.function
    def chain(x):
        with tf.name_scope("a_scope_with_a_long_name/and_another_inside_it"):
            x = x @ x
        x = tf.cos(tf.sin(tf.tanh(tf.exp(tf.abs(tf.square(tf.sigmoid(x)))))))
        x = tf.sqrt(tf.maximum(tf.minimum(tf.floor(tf.round(tf.sign(tf.negative(x)))), x), 1.0))
        x = tf.nn.relu(tf.nn.softmax(tf.transpose(tf.math.log(tf.math.rsqrt(tf.math.ceil(x) + 1) * 2))))
        return tf.reduce_sum(x)

    for _ in range(20):
        chain(tf.ones([200, 200]))
"""


def test_a_report_opens_with_the_overview_whose_figures_lead_to_their_sections(record):
    tall = record(TALL)
    html = exported(tall, "html").read_text()
    overview = html[html.index('<section id="overview">') : html.index("<h2>")]
    report = json.loads(exported(tall, "json").read_text())
    number, unit = re.search(r"No problems\. A call of chain takes ([\d.]+) (µs|ms)", overview).groups()
    assert float(number) * {"µs": 1, "ms": 1000}[unit] == pytest.approx(
        report["functions"][0]["steps"]["median_us"], rel=0.01
    )
    assert all(words in overview for words in ("Next:", "Where a step goes", "The slowest ops", "Memory:"))
    targets = re.findall(r'<a href="#([\w-]+)">', overview)
    assert {"steps", "memory", "findings"} <= set(targets)
    assert all(f'<section id="{target}">' in html for target in targets)
    assert "a_scope_with_a_long_name/<wbr>and_another_inside_it/<wbr>matmul" in html


def test_pdf_gives_a_tall_graph_one_page_at_a_legible_scale(record, build):
    needs_window(build)
    run = record(TALL, "--op-timing", "off")
    path = exported(run, "pdf")
    pages = pdf_text(path).split("\f")
    assert "No problems. A call of chain takes" in pages[0]
    (number,) = [number for number, page in enumerate(pages) if "Graphs" in page]
    assert "Timelines" in pages[number + 1]
    info = subprocess.run(["pdfinfo", "-l", "99", path], capture_output=True, text=True, check=True).stdout
    heights = [float(height) for height in re.findall(r"size: +595 x ([\d.]+)", info)]
    (pixels,) = re.findall(r'<svg xmlns="[^"]+" width="\d+" height="(\d+)"', exported(run, "html").read_text())
    # The graph's titles are 12 pixels, and need five points.
    assert heights.pop(number) > int(pixels) * 5 / 12 > 842
    assert set(heights) == {842}


def test_a_server_build_says_that_it_has_no_pdf(hostile, tmp_path):
    (tmp_path / "bin").mkdir()
    alone = shutil.copy(hostile.tfscope.executable, tmp_path / "bin")
    command = [alone, "report", hostile.session, "--format", "pdf", "-o", tmp_path / "report.pdf"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 125 and "server build" in done.stderr and "html" in done.stderr


def test_csv_has_every_call_and_no_formula(hostile):
    rows = list(csv.DictReader(io.StringIO(exported(hostile, "csv").read_text())))
    assert all(None not in row and None not in row.values() for row in rows)
    calls = [(row["mode"], row["function"]) for row in rows if row["kind"] == "call"]
    assert calls.count(("graph", "'" + FORMULA)) == calls.count(("eager", "'" + FORMULA)) == 40
    assert calls.count(("graph", MARKUP)) == 8
    assert ("graph", "MatMul", "7") in {(row["mode"], row["op_type"], row["line"]) for row in rows}
    assert not any(cell.startswith(("=", "+", "@")) for row in rows for cell in row.values())


def test_perfetto_slices_nest_on_each_thread(hostile):
    events = json.loads(exported(hostile, "perfetto").read_text())["traceEvents"]
    slices = [event for event in events if event["ph"] == "X"]
    assert sum(event["name"] == FORMULA for event in slices) == 80
    assert {MARKUP, "MatMul", "dispatch", "execution", f"trace {FORMULA}"} <= {event["name"] for event in slices}
    open_until = {}
    for event in sorted(slices, key=lambda event: (event["ts"], -event["dur"])):
        start = round(event["ts"] * 1000)
        ends = [end for end in open_until.get(event["tid"], []) if end > start]
        open_until[event["tid"]] = [*ends, start + round(event["dur"] * 1000)]
        assert not ends or open_until[event["tid"]][-1] <= ends[-1], event


@pytest.mark.parametrize("format", ["text", "json", "html", "csv", "perfetto", "pdf"])
def test_no_source_leaves_out_code_and_values(hostile, build, format):
    if format == "pdf":
        needs_window(build)
    read = pdf_text if format == "pdf" else lambda path: path.read_text()
    if format != "csv":
        assert SECRET in read(exported(hostile, format))
    text = read(exported(hostile, format, "--no-source"))
    assert FORMULA in text
    assert SECRET not in text and "x * 31337" not in text and ">31337" not in text


def test_reports_satisfy_the_schema(hostile, record, root):
    schema = json.loads((root / "docs/report.schema.json").read_text())
    jsonschema.Draft7Validator.check_schema(schema)

    def closed(node):
        """The schema allows fields to be added, but this version has to describe all of its own."""
        if isinstance(node, list):
            return [closed(item) for item in node]
        if not isinstance(node, dict):
            return node
        extra = {"additionalProperties": False} if "properties" in node else {}
        return {**{name: closed(value) for name, value in node.items()}, **extra}

    untraceable = "import tensorflow as tf\ndef f(x):\n    return x.numpy()\nf(tf.ones([1]))"
    reports = [
        hostile.report(),
        json.loads(exported(hostile, "json", "--no-source").read_text()),
        record("import os\nos.abort()").report(),
        record(untraceable, "--function", "f", command="compare").report(),
        record(root / "tests/cases/diagnosis/affine_projection.py").report(),
        record(root / "tests/timing/programs/healthy_short_eager.py").report(),
    ]
    for report in reports:
        jsonschema.validate(report, closed(schema))
    del reports[0]["functions"][0]["comparison"]["verdict"]
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(reports[0], schema)
