from pathlib import Path

import pytest

FIXTURES = Path(__file__).parent / "fixtures"
VERSIONS = ["2.19.1", *(pytest.param(version, marks=pytest.mark.full) for version in ("2.14", "2.21"))]


@pytest.fixture(scope="session")
def fixtures():
    return FIXTURES


@pytest.fixture(scope="module", params=VERSIONS)
def version(request):
    return request.param


@pytest.fixture(scope="module")
def record_on(tfscope, tmp_path_factory):
    """record_on(version, script, *arguments) records on that TensorFlow, in a folder of its own."""

    def record(version, script, *arguments, **options):
        python = tfscope.tensorflow_python(version)
        folder = tmp_path_factory.mktemp("probe")
        return tfscope.record(script, folder, "--python", python, *arguments, backend="tensorflow", **options)

    return record


@pytest.fixture(scope="module")
def record_many(record_on, tmp_path_factory):
    """Records many scripts in one process. Gives the recording and what each printed."""

    def record(version, scripts):
        folder = tmp_path_factory.mktemp("many")
        run = record_on(version, FIXTURES / "run_many.py", "--", folder, *scripts, timeout=900)
        assert run.status == 0, run.stderr
        return run, [(folder / f"{number}.out").read_text() for number in range(len(scripts))]

    return record
