"""Ways to ask the service, and to read its refusals."""

import socket
from http.client import HTTPResponse

from tests.serving import until

KEY = "s3cret-key"


def refusal(answer, status):
    """The `detail` of an answer that must be a problem with this status."""
    assert answer.status_code == status, answer.text
    assert answer.headers["content-type"] == "application/problem+json"
    assert answer.json()["status"] == status
    return answer.json()["detail"]


def names(labels):
    return {label["label"] for label in labels}


def begin(service, route, **headers):
    """Send the head of a POST, and leave its body to the caller."""
    address = service.http.base_url
    connection = socket.create_connection((address.host, address.port), timeout=30)
    headers = {"Host": "localhost", "Authorization": f"Bearer {KEY}"} | headers
    lines = "".join(f"{name.replace('_', '-')}: {value}\r\n" for name, value in headers.items())
    connection.sendall(f"POST {route} HTTP/1.1\r\n{lines}\r\n".encode())
    return connection


def answer_on(connection):
    answer = HTTPResponse(connection)
    answer.begin()
    return answer.status, answer.read().decode()


def until_queued(service, count):
    until(lambda: f"\ncodir_queued_requests {count}.0" in service.http.get("/metrics").text)
