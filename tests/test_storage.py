"""Atomic writes, and the removal of temporary files."""

import mmap
import os
from pathlib import Path
from unittest import mock

import pytest

from imgquant.errors import OutputError
from imgquant.storage import get_temporary_prefix, remove_temporary_files, write_atomic
from tests.helpers import read_directory


def test_write_is_retried_if_another_run_removes_its_temporary_file(monkeypatch):
    original_replace = os.replace

    def replace_after_cleanup(source, target):
        monkeypatch.setattr(os, "replace", original_replace)
        remove_temporary_files([target])
        original_replace(source, target)

    monkeypatch.setattr(os, "replace", replace_after_cleanup)
    write_atomic("a.png", b"content")
    assert read_directory(".") == {"a.png": b"content"}


def test_only_the_temporary_files_of_the_given_outputs_are_removed():
    names = [f"{get_temporary_prefix(output)}-0123abcd.tmp" for output in ("a.png", "b.png")]
    for name in names:
        Path(name).touch()
    remove_temporary_files(["a.png"])
    assert os.listdir() == names[1:]


def test_failed_remote_rename_leaves_the_old_file_and_no_temporary_file(monkeypatch):
    filesystem = pytest.importorskip("fsspec").filesystem("memory")
    filesystem.pipe_file("b.png", b"old")
    monkeypatch.setattr("imgquant.storage.OBJECT_STORE_PROTOCOLS", frozenset())
    monkeypatch.setattr(type(filesystem), "mv", mock.Mock(side_effect=OSError("connection lost")))
    with pytest.raises(OutputError):
        write_atomic("memory://b.png", b"new")
    assert filesystem.cat_file("b.png") == b"old"
    assert not filesystem.glob("*.tmp")


@pytest.fixture
def mock_s3(monkeypatch):
    """Return a function that installs an S3 file system whose given methods fail with an HTTP status."""
    s3fs_errors = pytest.importorskip("s3fs.errors")
    client_error_type = pytest.importorskip("botocore.exceptions").ClientError
    responses = {
        "head_object": {"CacheControl": "max-age=9"},
        "get_object_tagging": {"TagSet": [{"Key": "team", "Value": "web"}]},
        "get_object_acl": {"Owner": {"ID": "1"}, "Grants": []},
    }

    def install(status, *failing_methods):
        def call_s3(method, **parameters):
            if method not in failing_methods:
                return responses.get(method)
            code = {403: "AccessDenied", 501: "NotImplemented"}[status]
            response = {"Error": {"Code": code, "Message": code}, "ResponseMetadata": {"HTTPStatusCode": status}}
            raise s3fs_errors.translate_boto_error(client_error_type(response, method))

        filesystem = mock.Mock(protocol="s3", call_s3=mock.Mock(side_effect=call_s3))
        filesystem.split_path.return_value = ("site", "a.png", None)
        monkeypatch.setattr("imgquant.storage.open_filesystem", lambda url: (filesystem, "site/a.png"))
        return filesystem

    return install


def test_s3_object_is_replaced_where_tags_and_acls_are_not_implemented(mock_s3):
    filesystem = mock_s3(501, "get_object_tagging", "get_object_acl")
    write_atomic("s3://site/a.png", b"new")
    filesystem.call_s3.assert_called_with(
        "put_object", Bucket="site", Key="a.png", Body=b"new", ContentType="image/png", CacheControl="max-age=9"
    )


@pytest.mark.parametrize(
    ("method", "permission"),
    [
        ("get_object_tagging", "s3:GetObjectTagging"),
        ("get_object_acl", "s3:GetObjectAcl"),
        ("put_object", "s3:PutObject and s3:PutObjectTagging"),
    ],
)
def test_denied_s3_request_names_the_permission(mock_s3, method, permission):
    mock_s3(403, method)
    with pytest.raises(OutputError, match=f"granted {permission}$"):
        write_atomic("s3://site/a.png", b"new")


def test_memory_map_is_written_whole_in_chunks(monkeypatch):
    monkeypatch.setattr("imgquant.storage.CHUNK_BYTES", 1000)
    expected = bytes(range(256)) * 50
    Path("source").write_bytes(expected)
    with open("source", "rb") as file:
        write_atomic("copy", memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)))
    assert Path("copy").read_bytes() == expected
