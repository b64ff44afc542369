"""Real servers on loopback, which last as long as the process."""

import atexit
import os
import shutil
import socket
import subprocess
import tempfile
import time
import urllib.request
from pathlib import Path

from common import skip

KEY_ID = "tester"
SECRET = "a/secret+key"

NGINX = """
daemon off;
master_process off;
pid {home}/pid;
events {{ }}
http {{
  log_format short '$connection $request_method $status $body_bytes_sent $uri $http_authorization';
  access_log {home}/access.log short;
  client_body_temp_path {home}; proxy_temp_path {home}; fastcgi_temp_path {home};
  uwsgi_temp_path {home}; scgi_temp_path {home};
  root {home}/files;
  server {{
    listen 127.0.0.1:{plain};
    listen 127.0.0.1:{secure} ssl;
    ssl_certificate {home}/certificate.pem;
    ssl_certificate_key {home}/key.pem;
    location /whole/ {{ alias {home}/files/; max_ranges 0; etag off; }}
    location = /elsewhere {{ return 302 http://localhost:{plain}/file; }}
    location = /local {{ return 302 file://{home}/files/file; }}
  }}
}}
"""


def program(name):
    path = shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin")
    return path or skip(f"it needs {name}")


def free_ports(count):
    probes = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [probe.getsockname()[1] for probe in probes]
    for probe in probes:
        probe.close()
    return ports


def new_home():
    home = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, home, ignore_errors=True)
    return home


def launch(command, url, env=None):
    process = subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL)
    atexit.register(process.wait)
    atexit.register(process.kill)
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for _ in range(600):
        try:
            direct.open(url, timeout=5).close()
            return
        except OSError:
            assert process.poll() is None, f"{command[0]} did not start"
            time.sleep(0.1)
    raise TimeoutError(f"{url} does not answer")


class Nginx:
    def __init__(self):
        nginx, openssl = program("nginx"), program("openssl")
        self.home = new_home()
        self.files = self.home / "files"
        self.files.mkdir()
        (self.files / "file").write_text("contents")
        self.certificate = self.home / "certificate.pem"
        request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
        subprocess.run(
            [openssl, *request.split(), "-addext", "subjectAltName=IP:127.0.0.1"]
            + ["-keyout", self.home / "key.pem", "-out", self.certificate],
            check=True,
            capture_output=True,
        )
        self.port, secure = free_ports(2)
        self.url = f"http://127.0.0.1:{self.port}"
        self.secure_url = f"https://127.0.0.1:{secure}"
        config = self.home / "nginx.conf"
        config.write_text(NGINX.format(home=self.home, plain=self.port, secure=secure))
        launch([nginx, "-e", self.home / "error.log", "-c", config], f"{self.url}/file")

    def take_log(self):
        """The fields of each request since the last call."""
        # The server has one thread, so all earlier requests are logged once it answers this.
        with socket.create_connection(("127.0.0.1", self.port)) as last:
            last.sendall(b"GET /end-of-log HTTP/1.0\r\n\r\n")
            while last.recv(1000):
                pass
        path = self.home / "access.log"
        lines = [line.split() for line in path.read_text().splitlines() if "end-of-log" not in line]
        path.write_text("")
        return lines


class Minio:
    def __init__(self):
        minio = program("minio")
        self.home = new_home()
        (self.home / "data/bucket").mkdir(parents=True)
        (self.port,) = free_ports(1)
        self.url = f"http://127.0.0.1:{self.port}"
        env = {
            "HOME": str(self.home),
            "PATH": os.environ["PATH"],
            "MINIO_ROOT_USER": KEY_ID,
            "MINIO_ROOT_PASSWORD": SECRET,
            "MINIO_BROWSER": "off",
            "MINIO_UPDATE": "off",
        }
        command = [
            minio,
            "server",
            "--quiet",
            "--address",
            f"127.0.0.1:{self.port}",
            self.home / "data",
        ]
        launch(command, f"{self.url}/minio/health/cluster", env)
