"""Reading and atomic writing of local files and fsspec URLs."""

import os
import re
import stat
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, NamedTuple
lazy import mimetypes
lazy import mmap
lazy import shutil
lazy from http import HTTPStatus
lazy from urllib.parse import urlencode

lazy import fsspec

from imgquant.errors import InputError, OutputError, describe_cause

type FilePath = str | os.PathLike[str]

CHUNK_BYTES = 1 << 24

ALL_PERMISSIONS = 0o777
DEFAULT_FILE_MODE = 0o666  # Before the umask is applied.
# A concurrent run that has just finished may remove a temporary file before it is renamed.
MAX_WRITE_ATTEMPTS = 3
TEMPORARY_NAME_PATTERN = re.compile(r"(?P<prefix>\.imgquant-[0-9a-f]{8})-[0-9a-f]{8}\.tmp")
# An upload to one of these is atomic, so it needs no temporary file.
OBJECT_STORE_PROTOCOLS = frozenset({"s3", "gs", "gcs", "abfs", "az", "memory"})
# The keys under which fsspec's file systems report a value that changes with the content.
REMOTE_VERSION_KEYS = ("ETag", "etag", "md5Hash", "CRC", "LastModified", "mtime", "modify")
S3_PRESERVED_HEADERS = (
    "ContentType",
    "CacheControl",
    "ContentDisposition",
    "ContentLanguage",
    "Expires",
    "Metadata",
    "StorageClass",
    "ServerSideEncryption",
    "SSEKMSKeyId",
    "WebsiteRedirectLocation",
)
S3_GRANT_HEADERS = frozendict(
    READ="GrantRead", READ_ACP="GrantReadACP", WRITE_ACP="GrantWriteACP", FULL_CONTROL="GrantFullControl"
)


class FileStatus(NamedTuple):
    """The size, version and permissions of a file.

    The build manifest stores digests of this record's repr, so its name and fields are part of a stored format.
    """

    size: int  # Bytes.
    version: str  # Changes when the content does; empty if the file system reports no such value.
    mode: int = DEFAULT_FILE_MODE


def normalize_path(path: FilePath) -> str:
    """Convert a path-like object, or the URL of a local file, to a plain path. Other URLs are unchanged."""
    return re.sub(r"^(file|local)://", "", os.fspath(path))


def is_url(path: str) -> bool:
    """Return whether `path` starts with a protocol. A Windows drive letter is not one."""
    return re.match(r"[a-zA-Z][\w+]+://", path) is not None


def get_extension(path: FilePath) -> str:
    """Return the lower-case extension without its dot: "png" for "a/b.PNG"."""
    return os.path.splitext(path)[1][1:].lower()


def get_stem(path: FilePath) -> str:
    """Return the file name without its extension: "b" for "a/b.PNG"."""
    return os.path.splitext(os.path.basename(path))[0]


def join_path(directory: str, relative_path: str) -> str:
    """Append a relative path with "/" separators to a local directory or a URL."""
    if is_url(directory):
        return f"{directory.rstrip('/')}/{relative_path}"
    return os.path.join(directory, *relative_path.split("/"))


def open_filesystem(url: str) -> tuple[Any, str]:
    """Return the fsspec file system of `url`, with an empty listing cache, and the path within it."""
    try:
        filesystem, remote_path = fsspec.url_to_fs(url)
    except ImportError as error:
        raise InputError(f"{url}: {describe_cause(error)}; for s3:// run: pip install 'imgquant[s3]'") from None
    except ValueError as error:
        raise InputError(f"{url}: {describe_cause(error)}; check the URL") from None
    filesystem.invalidate_cache()
    return filesystem, remote_path


def read_bytes(path: FilePath) -> bytes:
    """Read a whole file.

    Parameters
    ----------
    path : str or path-like
        A local path or an fsspec URL.

    Returns
    -------
    bytes
        The content of the file.

    Raises
    ------
    InputError
        If the file cannot be read.
    """
    path = normalize_path(path)
    try:
        if is_url(path):
            filesystem, remote_path = open_filesystem(path)
            return bytes(filesystem.cat_file(remote_path))
        with open(path, "rb") as file:
            return file.read()
    except InputError:
        raise
    except Exception as error:  # Each remote file system has its own exception types.
        cause = "No such file or directory" if isinstance(error, FileNotFoundError) else describe_cause(error)
        raise InputError(f"{path}: {cause}; check the path and its permissions") from error


def fetch_if_url(source: Any) -> Any:
    """Return the content of `source` if it is a URL, and otherwise `source` itself."""
    if isinstance(source, str) and is_url(source):
        return read_bytes(source)
    return source


def get_file_status(path: str) -> FileStatus | None:
    """Return the status of a file, or None if it does not exist.

    Raises
    ------
    InputError
        If its existence cannot be determined, so that an inaccessible file is never taken for a missing one.
    """
    try:
        return _get_remote_status(path) if is_url(path) else _get_local_status(path)
    except FileNotFoundError, NotADirectoryError:
        return None
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{path}: {describe_cause(error)}; check the path and its permissions") from error


def _get_local_status(path: str) -> FileStatus:
    status = os.stat(path)
    return FileStatus(status.st_size, f"{status.st_mtime_ns}.{status.st_ctime_ns}", stat.S_IMODE(status.st_mode))


def _get_remote_status(url: str) -> FileStatus:
    filesystem, remote_path = open_filesystem(url)
    info = filesystem.info(remote_path)
    version = " ".join(str(info[key]) for key in REMOTE_VERSION_KEYS if info.get(key))
    return FileStatus(info["size"] or 0, version)


def write_atomic(
    path: FilePath, data: bytes | memoryview, max_mode: int = ALL_PERMISSIONS, *, planned_path: str | None = None
) -> None:
    """Write a file so that an interruption leaves either the old content or all of the new.

    A file that is replaced keeps its owner, permissions and attributes. Missing directories are created.

    Parameters
    ----------
    path : str or path-like
        A local path or an fsspec URL. A symbolic link is followed.
    data : bytes or memoryview
        The new content. A view may be of a whole memory map.
    max_mode : int, default 0o777
        The permission bits that a local file may have.
    planned_path : str, optional
        The path, in the same directory, by which `remove_temporary_files` will be asked to clean up after this
        write. The default is `path`.

    Raises
    ------
    OutputError
        If the file cannot be written.
    """
    path = normalize_path(path)
    try:
        if is_url(path):
            _write_remote(path, bytes(data))
        else:
            _write_local(path, data, max_mode, planned_path or path)
    except OutputError:
        raise
    except Exception as error:
        raise OutputError(
            f"cannot write {path}: {describe_cause(error)}; choose another path, or free disk space"
        ) from error


def remove_file(path: str) -> None:
    """Delete a local or remote file."""
    if is_url(path):
        filesystem, remote_path = open_filesystem(path)
        filesystem.rm_file(remote_path)
    else:
        os.unlink(path)


def get_temporary_prefix(name: str) -> str:
    """Return the prefix that identifies the temporary files of the output file called `name`."""
    return f".imgquant-{zlib.crc32(os.fsencode(name)):08x}"


def remove_temporary_files(paths: Iterable[str]) -> None:
    """Delete the temporary files that interrupted writes to the local files among `paths` left behind."""
    names_by_directory = defaultdict(list)
    for path in paths:
        if not is_url(path):
            directory, name = os.path.split(os.path.realpath(path))
            names_by_directory[directory].append(name)
    for directory, names in names_by_directory.items():
        with suppress(OSError):
            _remove_temporary_files_in(directory, names)


def _remove_temporary_files_in(directory: str, output_names: list[str]) -> None:
    matches = list(filter(None, map(TEMPORARY_NAME_PATTERN.fullmatch, os.listdir(directory))))
    if not matches:
        return
    prefixes = set(map(get_temporary_prefix, output_names))
    for match in matches:
        if match["prefix"] in prefixes:
            os.unlink(os.path.join(directory, match.string))


def _make_temporary_name(output_name: str) -> str:
    return f"{get_temporary_prefix(output_name)}-{os.urandom(4).hex()}.tmp"


def iterate_chunks(data: bytes | memoryview) -> Iterator[bytes | memoryview]:
    """Yield `data` in chunks. The pages of a memory map are released after each, so that they do not stay resident."""
    view = memoryview(data)
    for start in range(0, len(view), CHUNK_BYTES):
        yield view[start : start + CHUNK_BYTES]
        if len(view) > CHUNK_BYTES and isinstance(view.obj, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
            view.obj.madvise(mmap.MADV_DONTNEED)


def _write_local(path: str, data: bytes | memoryview, max_mode: int, planned_path: str) -> None:
    real_path = os.path.realpath(path)
    real_planned_path = real_path if planned_path == path else os.path.realpath(planned_path)
    for attempt in range(1, MAX_WRITE_ATTEMPTS + 1):
        temporary_name = _make_temporary_name(os.path.basename(real_planned_path))
        try:
            _write_and_rename(real_path, temporary_name, data, max_mode)
        except FileNotFoundError:
            if attempt == MAX_WRITE_ATTEMPTS:
                raise
        else:
            return


def _write_and_rename(path: str, temporary_name: str, data: bytes | memoryview, max_mode: int) -> None:
    directory = os.path.dirname(path)
    if not os.path.isdir(directory):
        os.makedirs(directory, exist_ok=True)
    old_status = os.stat(path) if os.path.exists(path) else None
    if old_status and not stat.S_ISREG(old_status.st_mode):
        raise OSError("it is not a regular file")
    mode = stat.S_IMODE(old_status.st_mode) if old_status else DEFAULT_FILE_MODE
    mode &= max_mode

    temporary_path = os.path.join(directory, temporary_name)
    try:
        with open(temporary_path, "xb", opener=partial(os.open, mode=mode)) as file:
            if old_status:
                _copy_attributes(path, old_status, temporary_path, mode)
            file.writelines(iterate_chunks(data))
            if old_status:  # Without fsync, a power failure could replace the old file by an empty one.
                file.flush()
                os.fsync(file.fileno())
        os.replace(temporary_path, path)
    except BaseException:
        with suppress(OSError):
            os.unlink(temporary_path)
        raise


def _copy_attributes(source_path: str, source_status: os.stat_result, target_path: str, mode: int) -> None:
    """Copy the owner and the extended attributes, and set the permissions to `mode`."""
    with suppress(OSError, AttributeError):  # Changing the owner needs root, and Windows has no chown.
        os.chown(target_path, source_status.st_uid, source_status.st_gid)
    shutil.copystat(source_path, target_path)
    os.chmod(target_path, mode)


def _write_remote(url: str, data: bytes) -> None:
    filesystem, path = open_filesystem(url)
    protocols = {filesystem.protocol} if isinstance(filesystem.protocol, str) else set(filesystem.protocol)
    if "s3" in protocols:
        _write_s3(filesystem, path, data)
    elif protocols & OBJECT_STORE_PROTOCOLS:
        filesystem.pipe_file(path, data)
    else:
        _upload_and_rename(filesystem, path, data)


def _upload_and_rename(filesystem: Any, path: str, data: bytes) -> None:
    directory, separator, name = path.rpartition("/")
    if directory and not filesystem.isdir(directory):
        filesystem.makedirs(directory, exist_ok=True)
    temporary_path = directory + separator + _make_temporary_name(name)
    filesystem.pipe_file(temporary_path, data)
    try:
        filesystem.mv(temporary_path, path)
    except BaseException:
        with suppress(Exception):
            filesystem.rm_file(temporary_path)
        raise


def _write_s3(filesystem: Any, path: str, data: bytes) -> None:
    """Upload an object with the headers, tags and grants of the one that it replaces, which PUT would reset."""
    bucket, key = filesystem.split_path(path)[:2]
    content_type, _ = mimetypes.guess_file_type(path)
    headers = {"ContentType": content_type or "application/octet-stream"}
    with suppress(FileNotFoundError):
        old_headers = filesystem.call_s3("head_object", Bucket=bucket, Key=key)
        headers |= {name: old_headers[name] for name in S3_PRESERVED_HEADERS if old_headers.get(name)}
        headers |= _read_access_headers(filesystem, bucket, key)
    permissions = ["s3:PutObject"]
    if "Tagging" in headers:
        permissions.append("s3:PutObjectTagging")
    if headers.keys() & S3_GRANT_HEADERS.values():
        permissions.append("s3:PutObjectAcl")
    with _translate_access_denied(bucket, key, " and ".join(permissions)):
        filesystem.call_s3("put_object", Bucket=bucket, Key=key, Body=data, **headers)


def _read_access_headers(filesystem: Any, bucket: str, key: str) -> dict[str, str]:
    """Return the headers of a PUT request that preserve an object's tags and grants."""
    headers = {}
    tagging = _call_optional_s3_api(filesystem, "get_object_tagging", "s3:GetObjectTagging", bucket, key)
    if tagging and tagging["TagSet"]:
        headers["Tagging"] = urlencode({tag["Key"]: tag["Value"] for tag in tagging["TagSet"]})
    acl = _call_optional_s3_api(filesystem, "get_object_acl", "s3:GetObjectAcl", bucket, key)
    if acl:
        headers |= _format_grant_headers(acl)
    return headers


def _call_optional_s3_api(filesystem: Any, method: str, permission: str, bucket: str, key: str) -> Any:
    """Return the response, or None from an S3-compatible store that does not implement `method`."""
    try:
        with _translate_access_denied(bucket, key, permission):
            return filesystem.call_s3(method, Bucket=bucket, Key=key)
    except OSError as error:
        if _get_http_status(error) != HTTPStatus.NOT_IMPLEMENTED:
            raise
        return None


@contextmanager
def _translate_access_denied(bucket: str, key: str, permission: str) -> Iterator[None]:
    """Convert an HTTP 403 response to an OutputError that names the `permission` that the request needs."""
    try:
        yield
    except OSError as error:
        if _get_http_status(error) != HTTPStatus.FORBIDDEN:
            raise
        raise OutputError(
            f"cannot write s3://{bucket}/{key}: {describe_cause(error)}; use credentials that are granted {permission}"
        ) from error


def _get_http_status(error: OSError) -> int | None:
    """Return the status code of the botocore error from which s3fs raised `error`."""
    response = getattr(error.__cause__, "response", None) or {}
    status: int | None = response.get("ResponseMetadata", {}).get("HTTPStatusCode")
    return status


def _format_grant_headers(acl: dict[str, Any]) -> dict[str, str]:
    """Convert an access control list to the headers of a PUT request."""
    owner_id = acl["Owner"].get("ID")
    if all(grant["Grantee"].get("ID") == owner_id for grant in acl["Grants"]):
        return {}  # This is the default ACL, and a bucket with ACLs disabled rejects any grant header.
    grantees = defaultdict(list)
    for grant in acl["Grants"]:
        grantee = grant["Grantee"]
        key = "URI" if "URI" in grantee else "ID"
        grantees[grant["Permission"]].append(f'{key.lower()}="{grantee[key]}"')
    return {
        header: ", ".join(grantees[permission])
        for permission, header in S3_GRANT_HEADERS.items()
        if permission in grantees
    }
