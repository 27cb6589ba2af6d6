"""A report holds no credential of a URL."""

from pathlib import Path

import fsspec
import PIL.Image

import imgquant
from imgquant.batch.results import TaskResult
from tests.batch.report.helpers import read_report_data
from tests.helpers import SAMPLES, encode_image, make_photo, run_cli


def test_credentials_are_removed():
    batch = imgquant.compress_files(SAMPLES / "logo.png", report="r.html", scheduler="tls://me:SECRET@host:8786")
    batch.sources = ["s3://key:SE/CRET@bucket/a.png", "https://host:80/icon@2x.png?signature=SECRET"]
    results = [TaskResult(url, error=f"cannot read {url}") for url in batch.sources]
    html = batch.render_report(results).decode()  # The batch is never run, so nothing is contacted.
    assert "CRET" not in html
    assert "--scheduler tls://host:8786" in html
    assert "s3://bucket/a.png" in html
    assert "https://host:80/icon@2x.png" in html


def test_report_of_downloaded_and_missing_inputs_has_no_credential(server_url):
    PIL.Image.fromarray(make_photo((60, 40))).save("a.png")
    base_url = server_url.replace("://", "://user:SECRET@")
    urls = [f"{base_url}{name}?signature=SECRET" for name in ("a.png", "missing.png")]
    run_cli("compress", *urls, "-o", "out", "--widths", "20,40", "--report", "r.html", code=1)
    assert [row["status"] for row in read_report_data()["rows"]] == ["written", "failed"]
    assert "SECRET" not in Path("r.html").read_text()


def test_report_of_remote_variants_has_no_credential():
    directory = "memory://user:SECRET@report"
    filesystem = fsspec.filesystem("memory")
    filesystem.pipe(f"{directory}/a.png", encode_image(make_photo((60, 40))))
    try:
        imgquant.compress_files(f"{directory}/a.png", f"{directory}/out", widths=[20, 40], report="r.html").run()
    finally:
        filesystem.rm(directory, recursive=True)
    [row] = read_report_data()["rows"]
    assert [output["path"] for output in row["outputs"]] == [
        f"memory://report/out/a-{width}w.png" for width in (20, 40)
    ]
    assert "SECRET" not in Path("r.html").read_text()
