import os
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import settings
lazy from playwright.sync_api import sync_playwright

from tests.helpers import ROOT, SAMPLES, find_free_port

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.register_profile("thorough", deadline=None, max_examples=500, database=None)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@pytest.fixture(autouse=True)
def change_to_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def corpus():
    directory = Path(os.environ.get("IMGQUANT_CORPUS", ROOT.parent / "shared" / "corpus"))
    if not directory.is_dir():
        pytest.skip("the corpus is absent")
    return directory


@pytest.fixture(scope="module")
def browser():
    executable = shutil.which("chromium")
    if not executable and not os.environ.get("CI"):
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable)


@pytest.fixture
def tree():
    """Write a directory of assets, as `in/`."""
    Path("in/a b/é").mkdir(parents=True)
    shutil.copy(SAMPLES / "rocket.jpg", "in/ROCKET.JPG")
    shutil.copy(SAMPLES / "logo.png", "in/a b/logo.png")
    shutil.copy(SAMPLES / "orbit.webp", "in/a b/é/orbit.webp")
    Path("in/notes.txt").write_text("not an image")
    return Path("in")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Yield the scheduler's address, the environment for S3, and the workers."""
    distributed = pytest.importorskip("distributed")
    moto = pytest.importorskip("moto.server").ThreadedMotoServer("127.0.0.1", port := find_free_port(), verbose=False)
    endpoint = f"http://127.0.0.1:{port}"
    environment = os.environ | {
        "AWS_ENDPOINT_URL": endpoint,
        "FSSPEC_S3_ENDPOINT_URL": endpoint,
        "AWS_DEFAULT_REGION": "us-east-1",
    }
    environment |= {
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test",
        "AWS_EC2_METADATA_DISABLED": "true",
        "NO_PROXY": "127.0.0.1",
    }
    address, directory = f"tcp://127.0.0.1:{find_free_port()}", tmp_path_factory.mktemp("elsewhere")
    with ExitStack() as stack:

        def start_dask(*arguments):
            command = [
                sys.executable,
                "-m",
                "dask",
                *arguments,
                "--no-dashboard",
                "--dashboard-address",
                "127.0.0.1:0",
            ]
            process = stack.enter_context(
                subprocess.Popen(command, env=environment, cwd=directory, stderr=subprocess.DEVNULL)
            )
            stack.callback(process.kill)
            return process

        moto.start()
        stack.callback(moto.stop)
        start_dask("scheduler", "--host", address)
        workers = [
            start_dask("worker", address, "--host", "127.0.0.1", "--nthreads", "1", "--no-nanny") for _ in range(2)
        ]
        with distributed.Client(address, timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
        yield address, environment, workers
