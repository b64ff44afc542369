#!/usr/bin/env python3
"""The archive plugin, on what Python's own libraries pack."""

import io
import shutil
import tarfile
import unittest
import zipfile
from pathlib import Path

from common import MIB, MODEL, ODD_NAME, PICTURE, Case, need_plugin, noise

FORMATS = ("zip", "tar", "gztar", "bztar", "xztar")


class Archives(Case):
    def pack(self, folder, form):
        return Path(shutil.make_archive(self.folder / "packed", form, folder.parent, folder.name))

    def tar(self, *entries, name="made.tar"):
        """Each entry is a name with bytes, or a name with a kind of link and its target."""
        with tarfile.open(self.folder / name, "w:gz" if name.endswith("gz") else "w") as archive:
            for path, *rest in entries:
                info = tarfile.TarInfo(path)
                if len(rest) == 2:
                    info.type, info.linkname = rest
                    archive.addfile(info)
                else:
                    info.size = len(rest[0])
                    archive.addfile(info, io.BytesIO(rest[0]))
        return f"archive://{self.folder / name}!"

    def test_conforms(self):
        self.make_fixture(self.folder / "fixture")
        for form in ("zip", "tar", "gztar"):
            self.conforms(
                "archive",
                "--fixture",
                f"archive://{self.pack(self.folder / 'fixture', form)}!/fixture",
            )

    def test_a_model_runs_from_each_format(self):
        for form in FORMATS:
            self.runs_model(self.pack(MODEL, form))

    def test_the_archive_itself_may_have_a_checksum(self):
        packed = self.pack(MODEL, "gztar")
        sums = self.write("sums", self.ok("sum", packed))
        self.runs_model(packed, "--checksums", sums)
        packed.write_bytes(packed.read_bytes() + b"\0")
        self.fails("SHA-256", "run", packed, "--checksums", sums)

    def test_it_must_hold_one_model(self):
        self.tar(("a/saved_model.pb", b""), ("b/1/saved_model.pb", b""))
        self.fails("made.tar!/b/1", "run", self.folder / "made.tar", "-i", PICTURE)
        self.tar(("readme", b""))
        self.fails("no saved_model.pb", "run", self.folder / "made.tar", "-i", PICTURE)

    def test_large_plain_entries_and_archives_in_archives(self):
        data = noise(9 * MIB)
        with zipfile.ZipFile(self.folder / "inner.zip", "w") as archive:
            archive.writestr("first", b"small")
            archive.writestr(ODD_NAME, data)
        self.has(f"archive://{self.folder}/inner.zip!/{ODD_NAME}", data)
        outer = self.tar(("a/" * 80 + "inner.zip", (self.folder / "inner.zip").read_bytes()))
        self.has(f"archive://{outer}/{'a/' * 80}inner.zip!/{ODD_NAME}", data)

    def test_links_stay_inside(self):
        self.write("secret", "outside")
        root = self.tar(
            ("/top/file", b"inside"),
            ("top/soft", tarfile.SYMTYPE, "../top/./file"),
            ("hard", tarfile.LNKTYPE, "top/file"),
            ("folder", tarfile.SYMTYPE, "top"),
            ("up", tarfile.SYMTYPE, "../secret"),
            ("absolute", tarfile.SYMTYPE, str(self.folder / "secret")),
            ("circle", tarfile.SYMTYPE, "circle"),
        )
        for name in ("top/file", "top/soft", "hard", "folder/soft"):
            self.has(f"{root}/{name}", b"inside")
        for name in ("up", "absolute", "../secret", "top/../../secret"):
            self.fails("leads out", "fs", "cat", f"{root}/{name}")
        self.fails("circle", "fs", "cat", f"{root}/circle")
        self.fails('"../evil"', "fs", "ls", self.tar(("../evil", b"")))
        self.fails(
            '"link/evil"', "fs", "ls", self.tar(("link", tarfile.SYMTYPE, "/"), ("link/evil", b""))
        )

    def test_expansion_has_a_limit(self):
        self.configure("[plugin.archive]\nmax_expanded_mb = 1")
        parts = [(f"part{i}", bytes(MIB // 2)) for i in range(3)]
        self.fails("max_expanded_mb", "fs", "ls", self.tar(*parts, name="bomb.tar.gz"))
        self.has(self.tar(*parts) + "/part2", bytes(MIB // 2))
        with zipfile.ZipFile(self.folder / "bomb.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("large", bytes(2 * MIB))
        self.fails("max_expanded_mb", "fs", "cat", f"archive://{self.folder}/bomb.zip!/large")

    def test_damage_never_looks_like_the_end(self):
        data = noise(100000)
        self.write("tree/file", data)
        for form in FORMATS:
            packed = self.pack(self.folder / "tree", form)
            whole = packed.read_bytes()
            packed.write_bytes(whole[: len(whole) // 2])
            self.fails("cut short", "fs", "cat", f"archive://{packed}!/tree/file")
            if form != "tar":
                packed.write_bytes(whole[:50000] + bytes([whole[50000] ^ 1]) + whole[50001:])
                self.fails("damaged", "fs", "cat", f"archive://{packed}!/tree/file")


if __name__ == "__main__":
    need_plugin("archive")
    need_plugin("gzip")
    unittest.main()
