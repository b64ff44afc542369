"""Compares the ABI with baseline.xml.xz, by abidiff.

    baseline.py check LIBRARY        fails on any change but an addition
    baseline.py try-breaks LIBRARY   shows that on edited copies of the headers
    baseline.py renew LIBRARY

No exported function mentions a plugin's tables, and the library's own debug information shows
private types and depends on CFLAGS. So abidw reads a probe: a library with a variable for each of
the real one's symbols, each public type and each constant.
"""

import lzma
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

BASELINE = Path(__file__).resolve().with_name("baseline.xml.xz")
INCLUDE = BASELINE.parents[2] / "include"

# Without a struct_size these may still grow, since only the library makes them.
DESCRIPTIONS = {
    "tfp_device_summary", "tfp_finding", "tfp_model_op", "tfp_model_variable",
    "tfp_option_summary", "tfp_plugin_summary", "tfp_setting", "tfp_signature",
    "tfp_signature_tensor", "tfp_step", "tfp_step_time",
}  # fmt: skip
NO_CONSTANTS = {"TFP_ABI_MINOR", "TFP_EXPORT"}
# Attributes that every element of their kind has, or that name this machine's things.
NOISE = {"architecture", "path", "visibility", "access", "binding", "language", "mangled-name"}


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def exports_of(library):
    """As NAME@@VERSION, and last the SONAME."""
    lines = [line.split() for line in run("nm", "-D", "--defined-only", library).splitlines()]
    soname = re.search(r"SONAME +(\S+)", run("objdump", "-p", library))[1]
    return sorted(name for _, kind, name in lines if kind != "A") + [soname]


def identifier(text):
    return re.sub(r"\W+", "_", text)


def constants(text):
    """Each has an enum to itself, since abidiff overlooks a value that another enumerator has."""
    sizes = set(re.findall(r"#define (\w+)[\s\\]+TFP_SIZE_THROUGH", text))
    strings = dict(re.findall(r'#define (TFP_\w+) "(.*)"', text))
    numbers = set(re.findall(r"#define (TFP_\w+) ", text) + re.findall(r"(TFP_\w+) =", text))
    for name in sorted(numbers - sizes - NO_CONSTANTS - set(strings)):
        yield f"enum {{ value_of_{name} = (long long){name} }} the_{name};"
    for name, value in sorted(strings.items()):
        yield f"char the_{name}_is_{identifier(value)};"


def probe_source(include, exports):
    headers = sorted(include.rglob("*.h"))
    text = re.sub(r"/\*.*?\*/", "", "".join(h.read_text() for h in headers), flags=re.DOTALL)
    lines = [f"#include <{header.relative_to(include)}>" for header in headers]
    for symbol in exports[:-1]:
        lines.append(f"__typeof__({symbol.split('@')[0]}) *{identifier(symbol)};")
    lines.append("__typeof__(tfp_plugin_descriptor) *the_entry;")
    types = sorted(set(re.findall(r"^} (\w+);", text, flags=re.MULTILINE)))
    lines += [f"{name} *a_{name};" for name in types]
    lines += [*constants(text), f"char {identifier(exports[-1])};"]
    return "\n".join(lines)


def describe(include, exports, work):
    probe = work / "probe.so"
    compiler = shlex.split(os.environ.get("CC", "cc"))
    flags = ["-shared", "-fPIC", "-g", "-w", "-nostdlib", f"-I{include}", "-o", probe]
    run(*compiler, *flags, "-x", "c", "-", input=probe_source(include, exports))
    brief = ["--no-show-locs", "--no-comp-dir-path", "--no-elf-needed", "--type-id-style", "hash"]
    corpus = ElementTree.fromstring(run("abidw", *brief, probe))
    for element in corpus.iter():
        for name in NOISE:
            element.attrib.pop(name, None)
    return corpus


def xml_of(corpus):
    return ElementTree.tostring(corpus) + b"\n"


def may_grow(struct):
    first = struct.find("data-member/var-decl")
    has_size = first is not None and first.get("name") == "struct_size"
    return has_size or struct.get("name") in DESCRIPTIONS


def drop_additions(corpus, baseline):
    """abidiff's own suppression for members at the end would hide other changes to that struct."""
    structs = {old.get("name"): old for old in baseline.iter("class-decl") if may_grow(old)}
    for struct in corpus.iter("class-decl"):
        old = structs.get(struct.get("name"))
        if old is not None and len(struct) > len(old):
            del struct[len(old) :]
            struct.set("size-in-bits", old.get("size-in-bits"))
    known = {enumerator.get("name") for enumerator in baseline.iter("enumerator")}
    for enum in corpus.iter("enum-decl"):
        for enumerator in enum.findall("enumerator"):
            if enumerator.get("name") not in known:
                enum.remove(enumerator)


def breaks(include, exports, baseline, work):
    """abidiff's report, or "" if nothing is broken."""
    corpus = describe(include, exports, work)
    drop_additions(corpus, baseline)
    files = [work / "baseline.xml", work / "now.xml"]
    files[0].write_bytes(xml_of(baseline))
    files[1].write_bytes(xml_of(corpus))
    command = ["abidiff", "--no-default-suppression", "--no-added-syms", "--harmless"]
    result = subprocess.run(command + files, check=False, stdout=subprocess.PIPE, text=True)
    if result.returncode & 3:
        sys.exit(f"abidiff failed: {result.stdout}")
    return result.stdout if result.returncode else ""


def check(exports, work):
    baseline = ElementTree.fromstring(lzma.decompress(BASELINE.read_bytes()))
    if report := breaks(INCLUDE, exports, baseline, work):
        sys.exit(f"{report}\nThis breaks the ABI; see docs/compatibility.md.")
    print("The ABI holds all of the baseline")


FUSION_END = "} tfp_fusion;"
# Each is a word that the report must have, or None if nothing breaks; and edits of the headers.
TRIALS = [
    (None, [(FUSION_END, "void (*more)(void);\n" + FUSION_END)]),
    (None, [("} tfp_step;", "int more;\n} tfp_step;")]),
    (None, [("TFP_OK = 0,", "TFP_OK = 0, TFP_MORE = 99,")]),
    (None, [("TF_INT8 = 6,", "TF_INT8 = 6, TF_MORE = 99,")]),
    ("inserted", [("int32_t stage;", "void *inserted; int32_t stage;")]),
    ("stage", [("int32_t stage;", "int64_t stage;"), (FUSION_END, "int more;\n" + FUSION_END)]),
    ("lowest", [("int64_t lowest; ", "int64_t highest;"),
                ("\n  int64_t highest;\n", "int64_t lowest;")]),
    ("tfp_transport", [("void (*abort)(const char *reason);", "")]),
    ("parallel_for", [("tfp_pool *pool, int64_t count,", "tfp_pool *pool, int32_t count,")]),
    ("tfp_slice", [("} tfp_slice;", "int more;\n} tfp_slice;")]),
    ("TFP_KERNEL_WAITS", [("TFP_KERNEL_WAITS = 1 << 1", "TFP_KERNEL_WAITS = 1 << 2")]),
    ("TFP_GRADIENT_SUM", [('"_Sum"', '"_Total"')]),
    ("TF_INT8", [("TF_INT8 = 6,", "TF_INT8 = 5,")]),
    ("TF_NumDims", [("int TF_NumDims(", "long TF_NumDims(")]),
]  # fmt: skip


def edited_headers(edits, work):
    include = work / "include"
    shutil.rmtree(include, ignore_errors=True)
    shutil.copytree(INCLUDE, include)
    for old, new in edits:
        [header] = [header for header in include.rglob("*.h") if old in header.read_text()]
        header.write_text(header.read_text().replace(old, new))
    return include


def try_breaks(exports, work):
    baseline = describe(INCLUDE, exports, work)
    trials = [(word, edits, exports) for word, edits in TRIALS]
    trials.append(("tfp_pack", [], [name for name in exports if not name.startswith("tfp_pack@")]))
    trials.append(("VERS_1_0", [], [name.replace("VERS_1.0", "VERS_2.0") for name in exports]))
    for word, edits, symbols in trials:
        report = breaks(edited_headers(edits, work), symbols, baseline, work)
        if report if word is None else word not in report:
            sys.exit(f"after {edits}, expected {word or 'no report'} in:\n{report}")
    print(f"abidiff judged {len(trials)} changes rightly")


def main(action, library):
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        exports = exports_of(library)
        if action == "renew":
            BASELINE.write_bytes(lzma.compress(xml_of(describe(INCLUDE, exports, work))))
        elif action == "try-breaks":
            try_breaks(exports, work)
        else:
            check(exports, work)


if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1] not in ("check", "try-breaks", "renew"):
        sys.exit(__doc__)
    main(*sys.argv[1:])
