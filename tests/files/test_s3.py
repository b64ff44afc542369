#!/usr/bin/env python3
"""The s3 plugin, against MinIO, which checks signatures."""

import shutil
import unittest

from common import MIB, MODEL, ODD_NAME, Case, need_plugin, noise
from proxy import Proxy, in_turn
from servers import KEY_ID, SECRET, Minio

LARGE = noise(17 * MIB)


def is_part(request):
    return "partNumber=2" in request.path


def is_completion(request):
    return request.command == "POST" and "uploadId" in request.path


class S3(Case):
    def setUp(self):
        super().setUp()
        self.env |= {"AWS_ACCESS_KEY_ID": KEY_ID, "AWS_SECRET_ACCESS_KEY": SECRET}
        self.use(server.url)
        self.uri = f"s3://bucket/{self._testMethodName}"

    def use(self, endpoint, more=""):
        self.configure(f"[plugin.s3]\nenabled = yes\nendpoint = {endpoint}\n{more}")

    def open_parts(self):
        return list((server.home / "data/.minio.sys/multipart").rglob("part.*"))

    def test_conforms(self):
        self.conforms("s3", "--uri", self.uri, "--option", f"endpoint={server.url}")

    def test_a_model_goes_there_and_loads(self):
        self.ok("fs", "cp", "-r", MODEL, f"{self.uri}/{ODD_NAME}")
        self.runs_model(f"{self.uri}/{ODD_NAME}")
        self.ok(
            "fs", "cp", shutil.make_archive(self.folder / "model", "zip", MODEL), f"{self.uri}/"
        )
        self.runs_model(f"{self.uri}/model.zip")
        self.ok("fs", "rm", "-r", self.uri)
        self.fails("no object has that name", "fs", "ls", self.uri)

    def test_odd_keys_are_signed_and_listed(self):
        names = [
            "a b",
            "a+b",
            "a%2Bb",
            "a=b&c",
            "~!$'(),;:@",
            '<"&>',
            "\u65e5\u672c",
            "tab\tin",
            "a\\b",
        ]
        for name in names:
            self.ok("fs", "cp", self.write("file", name), f"{self.uri}/{ODD_NAME}/{name}")
            self.ok("fs", "cp", f"{self.uri}/{ODD_NAME}/{name}", f"{self.uri}/copy/{name}")
            self.has(f"{self.uri}/copy/{name}", name.encode())
        self.assertEqual(
            self.ok("fs", "ls", f"{self.uri}/{ODD_NAME}").split("\n")[:-1], sorted(names)
        )

    def test_a_listing_has_pages(self):
        names = [f"{i:04} +" for i in range(1010)]
        for name in names:
            self.write(f"many/{name}", "")
        self.ok("fs", "cp", "-r", self.folder / "many", self.uri)
        self.assertEqual(self.ok("fs", "ls", self.uri).splitlines(), names)

    def test_an_upload_survives_faults(self):
        source = self.write("large", LARGE)
        failed_inside = b" <Error><Code>InternalError</Code></Error>"
        for choose in (
            in_turn(503, "reset", "lost", when=is_part),
            in_turn(failed_inside, "lost", when=is_completion),
        ):
            with Proxy(server.port, choose) as proxy:
                self.use(proxy.url)
                self.ok("fs", "cp", source, self.uri)
            with Proxy(server.port, in_turn(None, "short", 500)) as proxy:
                self.use(proxy.url)
                self.has(self.uri, LARGE)
                self.ok("fs", "rm", self.uri)

    def test_a_failed_upload_leaves_the_old_object_and_no_parts(self):
        self.ok("fs", "cp", self.write("small", "earlier"), self.uri)
        for when in (is_part, is_completion):
            seen = []

            def fail(request, when=when, seen=seen):
                seen += self.open_parts()
                return 500 if when(request) else None

            with Proxy(server.port, fail) as proxy:
                self.use(proxy.url, "retries = 1")
                self.fails("after 2 attempts", "fs", "cp", self.write("large", LARGE), self.uri)
                self.has(self.uri, b"earlier")
            self.assertTrue(seen)
            self.assertEqual(self.open_parts(), [])

    def test_credentials_come_from_each_place(self):
        self.ok("fs", "cp", self.write("file", "x"), self.uri)
        self.env["AWS_SECRET_ACCESS_KEY"] = "wrong-secret"
        self.env["TFPLUG_LOG"] = "debug"
        self.assertNotIn("wrong-secret", self.fails("check the secret", "fs", "stat", self.uri))
        self.use(server.url, f"access_key_id = {KEY_ID}\nsecret_access_key = {SECRET}")
        self.has(self.uri, b"x")
        self.assertNotIn(SECRET, self.ok("config", "show"))

        self.use(server.url)
        del self.env["AWS_SECRET_ACCESS_KEY"]
        self.fails("only one of", "fs", "cat", self.uri)
        del self.env["AWS_ACCESS_KEY_ID"]
        self.fails("AccessDenied", "fs", "cat", self.uri)
        self.write(
            ".aws/credentials",
            f"\ufeff[ work ]\r\n\r\n  AWS_Access_Key_Id={KEY_ID} \r\n# a note\r\n"
            f"aws_secret_access_key =  {SECRET}\r\n[default]\r\naws_access_key_id = other\r\n",
        )
        self.write(
            ".aws/config",
            f"[profile work]\nendpoint_url = {server.url}/\n[profile sso]\nsso_session = x\n",
        )
        self.env["AWS_PROFILE"] = "absent"
        self.fails('profile "absent"', "fs", "cat", self.uri)
        self.env["AWS_PROFILE"] = "sso"
        self.fails("sso_session", "fs", "cat", self.uri)
        self.env["AWS_PROFILE"] = "work"
        self.configure("[plugin.s3]\nenabled = yes")
        self.has(self.uri, b"x")

    def test_a_redirect_is_not_followed(self):
        with Proxy(server.port, in_turn(307)) as proxy:
            self.use(proxy.url)
            self.fails("307", "fs", "cat", self.uri)
            self.assertEqual(len(proxy.requests), 1)
        self.use(server.url)
        self.fails("NoSuchBucket", "fs", "ls", "s3://absent")
        self.fails("only letters", "fs", "ls", "s3://a@b/key")


if __name__ == "__main__":
    need_plugin("s3")
    need_plugin("archive")
    server = Minio()
    unittest.main()
