#!/usr/bin/env python3
"""The http plugin, against nginx."""

import os
import shutil
import unittest

from common import MIB, MODEL, ODD_NAME, PICTURE, Case, need_plugin, noise
from proxy import Proxy, in_turn
from servers import Nginx

DATA = noise(3 * MIB)


class Http(Case):
    def setUp(self):
        super().setUp()
        self.enable()
        (server.files / "large").write_bytes(DATA)
        server.take_log()

    def enable(self, more=""):
        self.configure(f"[plugin.http]\nenabled = yes\ntimeout = 1\n{more}")

    def test_is_off_until_it_is_enabled(self):
        self.configure()
        self.fails("tfplug plugins enable http", "fs", "cat", f"{server.url}/file")
        self.assertEqual(server.take_log(), [])

    def test_conforms_with_ranges_without_them_and_with_tls(self):
        self.make_fixture(server.files / "fixture")
        self.conforms("http", "--fixture", f"{server.url}/fixture")
        self.conforms("http", "--fixture", f"{server.url}/whole/fixture")
        self.conforms(
            "http",
            "--fixture",
            f"{server.secure_url}/fixture",
            "--option",
            f"ca_file={server.certificate}",
        )

    def test_a_model_loads_over_one_connection(self):
        shutil.copytree(MODEL, server.files / ODD_NAME)
        self.runs_model(f"{server.url}/{ODD_NAME}")
        self.assertEqual(len({fields[0] for fields in server.take_log()}), 1)
        self.runs_model(f"{server.url}/whole/100%25%20a+b%20%231%20%C3%A9/")
        self.fails("no SavedModel", "run", f"{server.url}/absent", "-i", PICTURE)

    def test_a_compressed_archive_is_fetched_once(self):
        self.write("tree/padding", DATA)
        shutil.copytree(MODEL, self.folder / "tree/model")
        packed = shutil.make_archive(server.files / "model", "gztar", self.folder / "tree")
        self.runs_model(f"{server.url}/model.tar.gz?signature=1")
        sent = sum(int(fields[3]) for fields in server.take_log())
        self.assertAlmostEqual(sent, os.path.getsize(packed), delta=100000)

    def test_tls_is_verified(self):
        self.fails("ca_file", "fs", "cat", f"{server.secure_url}/file")
        self.enable(f"ca_file = {server.certificate}")
        self.has(f"{server.secure_url}/file", b"contents")
        self.fails(
            "ca_file", "fs", "cat", server.secure_url.replace("127.0.0.1", "localhost") + "/file"
        )
        self.fails("not one to follow", "fs", "cat", f"{server.secure_url}/elsewhere")
        self.fails("not one to follow", "fs", "cat", f"{server.url}/local")

    def test_secrets_stay_with_their_host(self):
        with_login = server.url.replace("//", "//me:hush@")
        self.has(f"{with_login}/elsewhere", b"contents")
        self.assertEqual(
            [fields[4:6] for fields in server.take_log()], [["/elsewhere", "Basic"], ["/file", "-"]]
        )
        self.env["TFPLUG_LOG"] = "debug"
        with Proxy(server.port, in_turn(503)) as proxy:
            uri = proxy.url.replace("//", "//me:hush@") + "/absent.zip?token=hush"
            for words in (
                ("fs", "cat", uri),
                ("run", uri),
                ("run", MODEL, "-i", uri),
                ("sum", uri),
            ):
                self.assertNotIn("hush", self.fails("absent.zip", *words))

    def test_faults_are_retried_from_where_they_struck(self):
        for fault in (500, 503, 429, "reset", "silence", "short", "unsized"):
            with (
                self.subTest(fault),
                Proxy(server.port, in_turn(fault, None, fault, fault)) as proxy,
            ):
                self.has(f"{proxy.url}/large", DATA)
                if fault in ("short", "unsized"):
                    self.assertEqual(proxy.requests[1][2], "bytes=32768-65535")
        with Proxy(server.port, in_turn("short", "reset")) as proxy:
            self.has(f"{proxy.url}/whole/large", DATA)

    def test_retries_have_a_bound_and_leave_the_target_whole(self):
        self.enable("retries = 2")
        target = self.write("target", "earlier")
        with Proxy(server.port, in_turn(None, *[503] * 9)) as proxy:
            self.fails("503, after 3 attempts", "fs", "cp", f"{proxy.url}/large", target)
            self.assertEqual(len(proxy.requests), 4)
        self.assertEqual(target.read_text(), "earlier")

    def test_a_file_that_changes_is_an_error(self):
        path = server.files / "large"

        def replace():
            path.write_bytes(noise(len(DATA), 2))
            os.utime(path, (1, 1))

        for change in (replace, lambda: path.write_bytes(b"x"), path.unlink):
            path.write_bytes(DATA)

            def before_the_second(request, change=change):
                if len(request.server.requests) == 2:
                    change()

            with Proxy(server.port, before_the_second) as proxy:
                self.fails("changed on the server", "fs", "sum", f"{proxy.url}/large")


if __name__ == "__main__":
    need_plugin("http")
    need_plugin("archive")
    server = Nginx()
    unittest.main()
