"""Runs the tfplug command as a user would, with a config of the test's own."""

import os
import random
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

BUILD = Path(os.environ["BUILD_ROOT"])
SOURCE = Path(os.environ["SOURCE_ROOT"])
MODEL = SOURCE / "examples/shapes"
PICTURE = SOURCE / "examples/triangle.npy"
ODD_NAME = "100% a+b #1 \u00e9"
MIB = 1 << 20


def noise(size, seed=1):
    return random.Random(seed).randbytes(size)


def skip(reason):
    print(f"skipped: {reason}")
    sys.exit(77)


def need_plugin(name):
    if not (BUILD / f"plugins.d/{name}.conf").exists():
        skip(f"the {name} plugin was not built")


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        # No proxy, credentials or endpoint of the person who runs the tests.
        self.env = {
            key: value
            for key, value in os.environ.items()
            if not key.startswith("AWS_") and not key.lower().endswith("_proxy")
        }
        self.env |= {"HOME": folder.name, "TFPLUG_CONFIG": str(self.folder / "tfplug.conf")}
        self.configure()

    def configure(self, text=""):
        Path(self.env["TFPLUG_CONFIG"]).write_text(
            f"[core]\nplugin_dir = {BUILD}/.libs\nmanifest_dir = {BUILD}/plugins.d\n{text}\n"
        )

    def write(self, name, data):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data if isinstance(data, bytes) else data.encode())
        return path

    def start(self, *words):
        command = [BUILD / "tfplug", *map(str, words)]
        return subprocess.run(command, env=self.env, capture_output=True, timeout=120, check=False)

    def bytes_of(self, *words):
        result = self.start(*words)
        self.assertEqual(result.returncode, 0, result.stderr + result.stdout[:2000])
        return result.stdout

    def ok(self, *words):
        return self.bytes_of(*words).decode()

    def fails(self, fragment, *words):
        result = self.start(*words)
        message = result.stderr.decode(errors="replace")
        self.assertEqual(result.returncode, 1, message)
        self.assertIn(fragment, message)
        return message

    def runs_model(self, uri, *options):
        self.assertEqual(
            self.ok("run", uri, "-i", PICTURE, *options), self.ok("run", MODEL, "-i", PICTURE)
        )

    def has(self, uri, data):
        self.assertTrue(self.bytes_of("fs", "cat", uri) == data, f"{uri} has other bytes")

    def make_fixture(self, folder):
        self.ok("conform", "--make-fixture", folder)

    def conforms(self, plugin, *options):
        report = self.ok("conform", BUILD / f".libs/{plugin}.so", "--verbose", *options)
        self.assertRegex(report, r"(?m)^(pass|ok) +filesystem/.*read-anywhere")
