"""Batches on real Dask processes and moto's S3 server, all on the loopback interface."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.batch.helpers import run_cli_statuses
from tests.helpers import (
    COMMAND,
    PHOTO,
    encode_image,
    find_free_port,
    make_photo,
    read_directory,
    run_cli,
    run_cli_error,
)

pytest.importorskip("distributed")


@pytest.fixture
def s3_client(cluster):
    _, environment, _ = cluster
    return pytest.importorskip("boto3").client(
        "s3",
        "us-east-1",
        endpoint_url=environment["AWS_ENDPOINT_URL"],
        aws_access_key_id="test",
        aws_secret_access_key="test",
    )


@pytest.mark.parametrize(
    "command",
    [
        "compress -k 9 --shared-palette",
        "segment --shared-palette --write labels",
        "segment -k 2 --write rois",
        "palette",
    ],
)
def test_cluster_writes_the_bytes_of_a_local_run(cluster, tree, command):
    address, _, _ = cluster
    run_cli(*command.split(), tree, "-o", "local")
    run_cli(*command.split(), tree, "-o", "remote", "--scheduler", address)
    assert len(read_directory("local")) == 3
    assert read_directory("remote") == read_directory("local")


def test_workers_read_and_write_s3(cluster, tree):
    address, environment, _ = cluster
    filesystem = pytest.importorskip("s3fs").S3FileSystem(
        key="test", secret="test", endpoint_url=environment["AWS_ENDPOINT_URL"], use_listings_cache=False
    )
    filesystem.mkdir("assets")
    filesystem.pipe({f"assets/{name}": data for name, data in read_directory(tree).items()})
    arguments = ("compress", "s3://assets", "-o", "s3://assets/small", "-k", 9, "--scheduler", address)
    run_cli(*arguments, env=environment)
    run_cli("compress", tree, "-o", "local", "-k", 9)
    outputs = {
        path.removeprefix("assets/small/"): filesystem.cat_file(path)
        for path in filesystem.find("assets/small")
        if ".imgquant" not in path
    }
    assert outputs == read_directory("local")
    assert run_cli_statuses(*arguments, "--update", env=environment) == ["skipped"] * 3


def test_workers_write_and_update_variants_on_s3(cluster, s3_client):
    address, environment, _ = cluster
    s3_client.create_bucket(Bucket="variants")
    for name in ("a.png", "b.png"):
        s3_client.put_object(Bucket="variants", Key=f"in/{name}", Body=encode_image(make_photo((60, 40))))
    Path("imgquant.toml").write_text('[[compress.rules]]\nmatch = "a.png"\nformat = "webp,png"')
    arguments = ("compress", "s3://variants/in", "-o", "s3://variants/out", "--scheduler", address, "--update")
    arguments += ("--manifest", "s3://variants/m.json")
    run_cli(*arguments, "--widths", "20,40", env=environment)

    s3_client.delete_object(Bucket="variants", Key="in/b.png")
    assert "4 stale outputs removed" in run_cli(*arguments, "--widths", "20", env=environment).out
    keys = [item["Key"] for item in s3_client.list_objects_v2(Bucket="variants", Prefix="out/a")["Contents"]]
    manifest = json.load(s3_client.get_object(Bucket="variants", Key="m.json")["Body"])
    assert keys == ["out/a-20w.png", "out/a-20w.webp"]
    assert manifest["images"]["a.png"]["srcset"] == {"webp": "out/a-20w.webp 20w", "png": "out/a-20w.png 20w"}


def test_replaced_s3_object_keeps_its_headers_tags_and_grants(cluster, s3_client):
    _, environment, _ = cluster
    location = {"Bucket": "site", "Key": "a.png"}
    headers = {"CacheControl": "max-age=9", "StorageClass": "STANDARD_IA", "ContentType": "image/png"}
    original = encode_image(make_photo())
    s3_client.create_bucket(Bucket="site")
    s3_client.put_object(Body=original, ACL="public-read", Tagging="team=web", **location, **headers)

    run_cli("compress", "s3://site", "--in-place", env=environment)
    response = s3_client.head_object(**location)
    assert response["ContentLength"] < len(original)
    assert {name: response[name] for name in headers} == headers
    assert s3_client.get_object_tagging(**location)["TagSet"] == [{"Key": "team", "Value": "web"}]
    assert "AllUsers" in str(s3_client.get_object_acl(**location)["Grants"])


def test_new_s3_object_gets_a_content_type(cluster, s3_client):
    _, environment, _ = cluster
    s3_client.create_bucket(Bucket="uploads")
    run_cli("compress", PHOTO, "-o", "s3://uploads/b.webp", env=environment)
    assert s3_client.head_object(Bucket="uploads", Key="b.webp")["ContentType"] == "image/webp"


def test_killed_worker_loses_no_image(cluster):
    address, _, workers = cluster
    file_count = 60
    Path("in").mkdir()
    for index in range(file_count):
        shutil.copy(PHOTO, f"in/{index}.jpg")
    command = [*COMMAND, "compress", "in", "-k", "8", "-o", "out", "--json", "--scheduler", address]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        lines = [process.stdout.readline()]
        workers[0].kill()
        lines += process.stdout.readlines()
    outputs = read_directory("out")
    assert process.returncode == 0
    assert [json.loads(line)["status"] for line in lines] == ["written"] * file_count
    assert len(outputs) == file_count
    assert len(set(outputs.values())) == 1


def test_unreachable_scheduler_is_one_line_of_error():
    address = f"tcp://127.0.0.1:{find_free_port()}"
    assert "cannot reach the scheduler" in run_cli_error("compress", PHOTO, "--scheduler", address, code=1)
