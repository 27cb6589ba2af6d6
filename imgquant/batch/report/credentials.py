"""Remove the secrets that a URL can hold."""

import re

# The user information of a URL. A password may contain "/", but in host:80/icon@2x.png the digits are a port.
USER_INFO_PATTERN = re.compile(r"(?<=://)(?:[^/\s]*|[^/\s:]*:(?!\d+/)\S*?)@")
QUERY_PATTERN = re.compile(r"(://[^\s?]*)\?\S*")  # A signed URL has its secret in the query.


def remove_credentials(text: str) -> str:
    """Remove the user information and the query from every URL in `text`."""
    return QUERY_PATTERN.sub(r"\1", USER_INFO_PATTERN.sub("", text))
