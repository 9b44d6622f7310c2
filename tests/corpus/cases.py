"""The crashes, and the right answer for each."""

import functools
import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from testbed import Bed, Crash, compile_victim, run, scratch
from testbed.places import CACHE

HERE = Path(__file__).parent
SOURCES = {"gcc": "bugs.c", "clang": "bugs.c", "g++": "bugs.cc", "clang++": "bugs.cc",
           "rustc": "bugs.rs", "go": "bugs.go"}


@functools.cache
def compile_go(source: Path, *flags: str) -> Path:
    program = scratch("go") / "bugs"
    run("go", "build", *flags, "-o", program, source, timeout=300,
        env={"PATH": "/usr/bin:/bin:/usr/local/go/bin", "GOCACHE": str(CACHE / "go"),
             "HOME": str(program.parent), "GOPROXY": "off"})
    return program


@dataclass(frozen=True)
class Case:
    name: str
    kind: str
    build: str = ""  # the compiler and its flags, for a seeded bug
    command: tuple[str, ...] = ()  # or an installed program
    words: str | None = None  # a part of its last words
    env: Mapping[str, str] = field(default_factory=dict)

    @property
    def label(self) -> str:
        return f"{self.name} ({self.build})" if self.build else self.name

    @property
    def source(self) -> Path:
        return HERE / SOURCES[self.build.split()[0]]

    @property
    def line(self) -> str | None:
        """FILE:LINE of the bug, where the program has line numbers and the bug a single line."""
        if not self.build or "-s" in self.build.split():
            return None
        for number, text in enumerate(self.source.read_text().splitlines(), 1):
            if re.search(rf"BUG .*(?<= ){self.name}(?= |$)", text):
                return f"{self.source.name}:{number}"
        return None

    def argv(self) -> list[str]:
        if not self.build:
            return [str(shutil.copy(HERE / word, scratch("source"))) if word.endswith(".java")
                    else word for word in self.command]
        compiler, *flags = self.build.split()
        program = (compile_go(self.source) if compiler == "go"
                   else compile_victim(self.source, compiler=compiler, flags=["-g", "-w", *flags]
                                       if compiler != "rustc" else ["-g", *flags]))
        return [str(program), self.name]

    def crash(self, bed: Bed) -> Crash:
        return bed.crash(*self.argv(), env=dict(self.env))


def python(*code: str) -> tuple[str, ...]:
    return ("/usr/bin/python3", "-I", *code)


CASES = [
    Case("null-write", "null-pointer", "gcc -O0"),
    Case("null-write", "null-pointer", "clang -O2"),
    Case("null-write", "null-pointer", "gcc -O2 -s"),
    Case("null-string", "null-pointer", "gcc -O2"),
    Case("thread", "null-pointer", "gcc -O2"),
    Case("handler", "null-pointer", "clang -O0"),
    Case("wild-read", "invalid-address", "gcc -O2"),
    Case("unmapped-write", "invalid-address", "clang -O2"),
    Case("literal-write", "read-only-write", "clang -O0"),
    Case("literal-write", "read-only-write", "clang -O2 -s"),
    Case("null-call", "bad-call", "gcc -O2"),
    Case("null-call", "bad-call", "clang -O0"),
    Case("recursion", "stack-overflow", "gcc -O0"),
    Case("recursion", "stack-overflow", "clang -O2 -s"),
    Case("truncated-file", "truncated-mapping", "gcc -O2"),
    Case("zero-divisor", "arithmetic", "gcc -O0"),
    Case("zero-divisor", "arithmetic", "clang -O2"),
    Case("trap", "illegal-instruction", "clang -O2"),
    Case("assertion", "assertion", "gcc -O2", words="balance >= 0"),
    Case("assertion", "assertion", "clang -O2 -s", words="balance >= 0"),
    Case("double-free", "heap-corruption", "gcc -O0", words="double free detected"),
    Case("heap-overrun", "heap-corruption", "clang -O2", words="corrupted top size"),
    Case("stack-smash", "buffer-overflow", "gcc -O0 -fstack-protector-all",
         words="stack smashing detected"),
    Case("fortified-copy", "buffer-overflow", "gcc -O2 -D_FORTIFY_SOURCE=2",
         words="buffer overflow detected"),
    Case("use-after-free", "heap-corruption", "gcc -O0 -fsanitize=address",
         words="heap-use-after-free", env={"ASAN_OPTIONS": "abort_on_error=1:disable_coredump=0:"
                                           "unmap_shadow_on_exit=1"}),
    Case("forbidden-call", "seccomp", "gcc -O2"),
    Case("abort", "abort", "clang -O0"),
    Case("exception", "uncaught-exception", "g++ -O2", words="no such article"),
    Case("exception", "uncaught-exception", "clang++ -O0", words="no such article"),
    Case("pure-virtual", "bad-call", "g++ -O0", words="pure virtual method called"),
    Case("bad-alloc", "out-of-memory", "clang++ -O0", words="std::bad_alloc"),
    Case("panic", "panic", "rustc -Cpanic=abort", words="index out of bounds"),
    Case("recursion", "stack-overflow", "rustc -Cpanic=abort", words="overflowed its stack"),
    Case("panic", "panic", "go", words="assignment to entry in nil map",
         env={"GOTRACEBACK": "crash"}),
    Case("python3, ctypes at address 0", "null-pointer", words="in string_at",
         command=python("-Xfaulthandler", "-c", "import ctypes; ctypes.string_at(0)")),
    Case("python3, os.abort()", "abort", command=python("-c", "import os; os.abort()")),
    Case("perl, unpack of a bad pointer", "invalid-address",
         command=("perl", "-e", "print unpack 'p', pack 'Q', 0xdeadbeef000")),
    Case("bash, endless recursion", "stack-overflow",
         command=("bash", "-c", "ulimit -s 1024; exec bash -c 'f() { f; }; f'")),
    Case("bash, killed by its child", "sent-signal",
         command=("bash", "-c", "(kill -SEGV $$) & while :; do :; done")),
    Case("node, full heap", "out-of-memory", words="JavaScript heap out of memory",
         command=("node", "--max-old-space-size=16", "-e",
                  "const all = []; for (;;) all.push([all.length])")),
    Case("java, Unsafe at address 8", "null-pointer", words="Unsafe_PutLong",
         command=("java", "-Xmx32m", "-Xint", "-XX:+UseSerialGC",
                  "-XX:CompressedClassSpaceSize=32m", "Bugs.java")),
]
