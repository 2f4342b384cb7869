"""The client's HTTP behaviour, against a scripted server on loopback."""

import contextlib
import datetime
import io
import json
import socket
import ssl
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from django.core.files.uploadhandler import MemoryFileUploadHandler
from django.http.multipartparser import MultiPartParser

from tests.service.harness.waiting import free_port
from warpgrade.client import Refused, Service, ServiceError
from warpgrade.errors import UsageError

RECEIPT = (202, {}, json.dumps({"id": "1", "exercise": "e", "attempt": 1, "status": "queued"}))


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.received.append((self.path, self.headers, body))
        status, headers, text = self.server.answers.pop(0)
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    do_GET = do_POST

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def scripted(*answers, tls=None):
    """A server that gives `answers` in order. Each is a status, headers and a body."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.received, server.answers = [], list(answers)
        server.url = f"http://127.0.0.1:{server.server_port}"
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
            server.url = f"https://localhost:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield server
        finally:
            server.shutdown()


def client(url, seconds=0):
    return Service(url, "wg_token", retry_seconds=seconds)


@pytest.fixture
def mine(tmp_path):
    (tmp_path / "mine.py").write_text("x = 1\n")
    return tmp_path / "mine.py"


def test_an_outage_is_retried_under_one_key(mine):
    cut_short = (200, {"Content-Length": "99"}, "{")
    with scripted((503, {}, ""), (429, {}, ""), cut_short, RECEIPT) as server:
        assert client(server.url, seconds=30).submit("lab", mine).attempt == 1
    assert len({headers["Idempotency-Key"] for _, headers, _ in server.received}) == 1
    assert [b"x = 1" in body for _, _, body in server.received] == [True] * 4


@pytest.mark.parametrize(
    ("answer", "error", "message"),
    [
        ((403, {}, '{"code": "forbidden", "message": "No."}'), Refused, "^No.$"),
        ((413, {"Content-Length": "99"}, "<"), Refused, "over the service's limit"),
        ((404, {}, "<html>"), ServiceError, "answered 404"),
        ((304, {}, ""), ServiceError, "answered 304"),
        ((200, {}, "<html>"), ServiceError, "does not answer as a Warpgrade service"),
        ((302, {"Location": "/moved"}, ""), ServiceError, "redirects to /moved"),
        ((307, {"Location": "http://["}, ""), ServiceError, r"redirects to http://\["),
    ],
)
def test_other_failures_are_explained_and_not_retried(answer, error, message, mine):
    with scripted(answer) as server, pytest.raises(error, match=message):
        client(server.url, seconds=30).submit("lab", mine)
    assert len(server.received) == 1


def test_an_unreachable_service_is_explained_in_the_systems_words(monkeypatch):
    with pytest.raises(ServiceError, match=r"reached: \[Errno \d+\] Connection refused$"):
        client(f"http://127.0.0.1:{free_port()}").result("1")
    with pytest.raises(UsageError, match="is not an address"):
        client("http://127.0.0.1:port").result("1")
    monkeypatch.setattr(sys.modules[Service.__module__], "REQUEST_SECONDS", 0.1)
    with (
        socket.create_server(("127.0.0.1", 0)) as silent,
        pytest.raises(ServiceError, match=r"reached: timed out$"),
    ):
        client(f"http://127.0.0.1:{silent.getsockname()[1]}").result("1")


def test_netrc_does_not_replace_the_token(netrc):
    with scripted(RECEIPT) as server:
        client(server.url).result("1")
    assert server.received[0][1]["Authorization"] == "Bearer wg_token"


def test_the_proxy_variables_apply_except_all_proxy(monkeypatch):
    for name in ("no_proxy", "NO_PROXY", "http_proxy", "HTTP_PROXY"):
        monkeypatch.delenv(name, raising=False)
    with scripted(RECEIPT, RECEIPT) as server, scripted(RECEIPT) as proxy:
        monkeypatch.setenv("all_proxy", proxy.url)
        client(server.url).result("1")
        monkeypatch.setenv("http_proxy", proxy.url)
        client(server.url).result("2")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        client(server.url).result("3")
    assert [path for path, _, _ in proxy.received] == [f"{server.url}/api/v1/submissions/2/result"]


def test_https_trusts_the_systems_certificates_only(tmp_path, monkeypatch):
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=localhost")
    valid = datetime.datetime(2000, 1, 1), datetime.datetime(2199, 1, 1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, *valid)
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, both = serialization.Encoding.PEM, tmp_path / "localhost.pem"
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    both.write_bytes(private + certificate.public_bytes(pem))
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(both)
    with scripted(RECEIPT, tls=tls) as server:
        with pytest.raises(ServiceError, match=r"reached: \[SSL: CERTIFICATE_VERIFY_FAILED"):
            client(server.url).result("1")
        monkeypatch.setenv("SSL_CERT_FILE", str(both))
        assert client(server.url).result("1")["id"] == "1"


def test_odd_names_reach_the_service(tmp_path):
    (odd := tmp_path / 'é "a"\\\n\udc80.py').write_bytes(b"\xff\r\n")
    with scripted(RECEIPT) as server:
        client(server.url).submit("lab", odd, student="zoë\udc80")
    _, headers, body = server.received[0]
    meta = {"CONTENT_TYPE": headers["Content-Type"], "CONTENT_LENGTH": len(body)}
    form, files = MultiPartParser(meta, io.BytesIO(body), [MemoryFileUploadHandler()]).parse()
    assert form.dict() == {"assignment": "lab", "student": "zoë?"}
    assert (files["file"].name, files["file"].read()) == ("é _a___?.py", b"\xff\r\n")


def test_importing_the_client_does_not_import_requests():
    program = "import sys, warpgrade.client, warpgrade.cli.app; sys.exit('requests' in sys.modules)"
    subprocess.run([sys.executable, "-c", program], check=True)
