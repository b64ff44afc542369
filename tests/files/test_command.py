#!/usr/bin/env python3
"""tfplug fs, tfplug sum, and the formats of inputs."""

import gzip
import hashlib
import json
import os
import pty
import shutil
import subprocess
import unittest

from common import BUILD, MODEL, ODD_NAME, PICTURE, Case, need_plugin, noise

ECHO = """
node {{ name: 'x' op: 'Placeholder' attr {{ key: 'dtype' value {{ type: {0} }} }}
        attr {{ key: 'shape' value {{ shape {{ {1} }} }} }} }}
node {{ name: 'y' op: 'Identity' input: 'x' attr {{ key: 'T' value {{ type: {0} }} }} }}
versions {{ producer: 100 }}
"""
DATA = "variables/variables.data-00000-of-00001"


class Inputs(Case):
    def command(self, dtype, dims, name, contents):
        shape = " ".join(f"dim {{ size: {size} }}" for size in dims)
        graph = self.write("echo.pbtxt", ECHO.format(dtype, shape))
        return "run", graph, "-i", self.write(name, contents), "-o", self.folder / "y.json"

    def echo(self, *case):
        self.ok(*self.command(*case))
        return json.loads((self.folder / "y.json").read_text())

    def test_json_takes_the_signatures_type(self):
        self.assertEqual(
            self.echo("DT_FLOAT", [-1, 2], "x.json", '[[1, 2.5], ["NaN", -3e2]]'),
            [[1, 2.5], ["NaN", -300]],
        )
        self.assertEqual(
            self.echo("DT_INT64", [], "x.JSON", '\ufeff{"x": 9007199254740993}\r\n'),
            9007199254740993,
        )
        self.assertEqual(
            self.echo("DT_STRING", [2], "x.json", r'["a\u0000\"", "\u00e9"]'), ['a\0"', "\u00e9"]
        )
        self.assertEqual(
            self.echo("DT_HALF", [4], "x.json", "[1.5, 2049, 65520, -1e-9]"),
            [1.5, 2048, "Infinity", 0],
        )
        self.assertEqual(self.echo("DT_BFLOAT16", [2], "x.json", "[-3, 259]"), [-3, 260])
        self.assertEqual(self.echo("DT_BOOL", [2], "x.json", "[true, 0]"), [True, False])

    def test_text_takes_the_signatures_shape(self):
        for text in (
            "1 2 3\n4 5 6",
            "\ufeff 1, 2,3 \r\n\r\n4,5,\t6\r\n",
            "1\t2\t3\t4\t5\t6\n",
            '"1";"2";"3";\r;;;\r4;5;6;\r',
        ):
            self.assertEqual(self.echo("DT_INT32", [-1, 3], "x.txt", text), [[1, 2, 3], [4, 5, 6]])
        self.assertEqual(
            self.echo("DT_UINT8", [1, 2, 2, 1], "x.csv", "1,2\n3,4"), [[[[1], [2]], [[3], [4]]]]
        )
        self.assertEqual(self.echo("DT_STRING", [-1], "x.txt", "a, b\r\n\r\nc\r\n"), ["a, b", "c"])

    def test_any_other_file_is_one_string(self):
        self.assertEqual(self.echo("DT_STRING", [-1], "x.html", "a\nb\n"), ["a\nb\n"])

    def test_what_does_not_fit_is_named(self):
        for fragment, *case in (
            ("value 2, 256, is no uint8", "DT_UINT8", [2], "x.json", "[1, 256]"),
            ("1.5, is no int32", "DT_INT32", [1], "x.txt", "1.5"),
            ('"one", is no float32', "DT_FLOAT", [1], "x.txt", "one"),
            ('"1,5", is no float32', "DT_FLOAT", [2], "x.csv", "1,5;2,5"),
            ("no values", "DT_FLOAT", [-1], "x.csv", "\n"),
            ("differ in length", "DT_FLOAT", [2, 2], "x.json", "[[1, 2], [3]]"),
            ("line 2", "DT_FLOAT", [2], "x.json", "[1,\n"),
            ("line 3 has 1 values", "DT_FLOAT", [3], "x.txt", "1 2\n\n3"),
            ("with a point", "DT_FLOAT", [-1], "x.txt", "1,5 2,5"),
            ("UTF-8", "DT_FLOAT", [1], "x.txt", "1".encode("utf-16")),
            ("must have shape [?,3]", "DT_FLOAT", [-1, 3], "x.txt", "1 2\n3 4\n5 6"),
        ):
            self.fails(fragment, *self.command(*case))

    def test_a_wrong_name_lists_the_right_ones(self):
        _, graph, _, file, *_ = self.command("DT_FLOAT", [], "x.json", "1")
        self.fails("name one of: x", "run", graph, "-i", f"z={file.name}")
        self.assertIn(
            "x:0",
            self.ok("run", graph, "-i", f"x:0={file}", "-o", "x:0=ram://out.npy")
            + self.ok("inspect", graph),
        )

    def test_inputs_and_outputs_may_be_uris(self):
        packed = self.write("picture.npy.gz", gzip.compress(PICTURE.read_bytes()))
        self.ok(
            "run", MODEL, "-i", f"gzip://{packed}", "-o", f"label=gzip://{self.folder}/label.json"
        )
        self.assertEqual(
            json.loads(gzip.decompress((self.folder / "label.json").read_bytes())), ["triangle"]
        )


class Files(Case):
    def test_copies_lists_and_removes_a_tree(self):
        data = noise(3000000)
        self.write(f"from/{ODD_NAME}/large", data)
        self.write("from/small", "text")
        source, target = self.folder / "from", self.folder / "to"
        self.fails("--recursive", "fs", "cp", source, target)
        self.fails("lies inside", "fs", "cp", "-r", source, source / "inner")
        self.ok("fs", "cp", "-r", source, f"gzip://{target}")
        self.assertEqual(gzip.decompress((target / ODD_NAME / "large").read_bytes()), data)
        self.assertEqual(self.ok("fs", "ls", target), f"{ODD_NAME}/\nsmall\n")
        self.assertEqual(
            self.ok("fs", "ls", "-r", target), f"{ODD_NAME}/\n{ODD_NAME}/large\nsmall\n"
        )
        self.assertEqual(self.ok("fs", "cat", f"gzip://{target}/s*"), "text")
        self.assertRegex(self.ok("fs", "stat", source / "small"), r"^file +4  20\S+Z  /.*small\n$")
        self.assertEqual(
            self.ok("fs", "sum", source / "small"),
            f"{hashlib.sha256(b'text').hexdigest()}  {source}/small\n",
        )
        self.fails("--recursive", "fs", "rm", target)
        self.fails("nothing is named or matches", "fs", "rm", target / "*.pb")
        self.ok("fs", "rm", "-r", target)
        self.assertFalse(target.exists())

    def test_shows_progress_only_on_a_terminal(self):
        words = "fs", "cp", self.write("file", noise(100)), self.folder / "copy"
        self.assertEqual(self.start(*words).stderr, b"")
        screen, terminal = pty.openpty()
        subprocess.run([BUILD / "tfplug", *words], env=self.env, stderr=terminal, check=True)
        self.assertIn(b"100%", os.read(screen, 1000))
        os.close(screen)
        os.close(terminal)

    def test_gzip_has_a_limit_and_joins_members(self):
        path = self.write(
            "two.gz", gzip.compress(b"one") + gzip.compress(bytes(2 << 20)) + bytes(9)
        )
        self.has(f"gzip://{path}", b"one" + bytes(2 << 20))
        self.configure("[plugin.gzip]\nmax_expanded_mb = 1")
        self.fails("max_expanded_mb", "fs", "sum", f"gzip://{path}")

    def test_a_model_loads_through_gzip(self):
        self.ok("fs", "cp", "-r", MODEL, f"gzip://{self.folder}/packed")
        self.runs_model(f"gzip://{self.folder}/packed")


class Checksums(Case):
    def setUp(self):
        super().setUp()
        self.model = shutil.copytree(MODEL, self.folder / "model", copy_function=shutil.copyfile)
        for folder in (self.model, self.model / "variables"):
            folder.chmod(0o755)
        self.sums = self.model / "SHA256SUMS"
        self.ok("sum", self.model, "--manifest", self.sums)

    def test_sha256sum_agrees(self):
        subprocess.run(["sha256sum", "--quiet", "-c", self.sums], cwd=self.model, check=True)
        self.assertEqual(self.ok("sum", self.model), self.sums.read_text())

    def test_a_manifest_may_be_saved_in_any_way(self):
        lines = [line.split("  ") for line in self.sums.read_text().splitlines()]
        for pattern in ("{0} *./{1}\r\n\r\n", "  {2}  {1} \n", f"{{0}}  {self.model}/{{1}}\n"):
            text = "".join(pattern.format(digest, name, digest.upper()) for digest, name in lines)
            self.runs_model(self.model, "--checksums", self.write("other", "\ufeff# note\n" + text))
        self.fails("other:1", "run", self.model, "-c", self.write("other", "abc  saved_model.pb"))

    def test_the_folder_may_have_the_name_of_one_inside_it(self):
        self.model.rename(self.folder / "variables")
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.folder)
        self.runs_model("variables", "--checksums", "variables/SHA256SUMS")

    def test_a_change_or_a_gap_is_refused(self):
        text = self.sums.read_text()
        for name in ("saved_model.pb", "variables.index", "variables.data"):
            rest = "".join(line for line in text.splitlines(True) if name not in line)
            self.fails(name, "run", self.model, "-i", PICTURE, "-c", self.write("gap", rest))
        with open(self.model / DATA, "ab") as file:
            file.write(b"\0")
        self.runs_model(self.model)
        self.fails(f"{DATA} has the SHA-256", "run", self.model, "-c", self.sums)

    def test_the_config_demands_it_of_every_model(self):
        wanted = self.ok("run", MODEL, "-i", PICTURE)
        self.configure("checksums = SHA256SUMS")
        self.assertEqual(self.ok("run", self.model, "-i", PICTURE), wanted)
        self.fails("shapes/SHA256SUMS", "run", MODEL, "-i", PICTURE)


if __name__ == "__main__":
    need_plugin("gzip")
    unittest.main()
