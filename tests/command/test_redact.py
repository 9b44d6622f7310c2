"""`pulsar redact`, the user's own rules, and damage to real text."""

import base64
import json
import random
import re
import select
import shlex
import subprocess
import urllib.parse
from pathlib import Path

import pytest

from testbed import BUILD, compile_victim, run
from testbed.places import SOURCE

SECRET = "tidal \"wave\" & it's 42/é"
PLACEHOLDER = re.compile(r"<[a-z]+-\d+>|<withheld>")


@pytest.fixture
def redact(pulsar):
    return lambda text, **options: pulsar("redact", input=text, **options).stdout


@pytest.fixture
def configure(home):
    def write(text):
        file = home / ".config/pulsar/config"
        file.parent.mkdir(parents=True)
        file.write_bytes(text.encode())
    return write


def test_equal_values_get_equal_placeholders(redact):
    assert redact("password=one1 from 10.1.2.3:80\npassword=two2\ndb_pass: 'one1'") == (
        "password=<secret-1> from <ip-1>:80\npassword=<secret-2>\ndb_pass: '<secret-1>'")


@pytest.mark.parametrize("raw, shown", [
    (b"", ""),
    (b"\n\n", "\n\n"),
    (b"password=hunter2\r\nnext\r\n", "password=<secret-1>\nnext\n"),
    (b"a\x00b\x1b]0;title\x07\rc\td", "a\\x00b\\x1b]0;title\\x07\\x0dc\td"),
    (b"caf\xe9 caf\xc3\xa9", "caf\\xe9 café"),
    ("a\u202eb\u2028c\U000e0041".encode(), "a\\u202eb\\u2028c\\U000e0041"),
])
def test_any_bytes_become_plain_lines(redact, raw, shown):
    assert redact(raw) == shown


@pytest.mark.parametrize("spelling", [
    SECRET,
    json.dumps(SECRET),
    json.dumps(json.dumps(SECRET)),
    shlex.quote(SECRET),
    urllib.parse.quote(SECRET, safe=""),
    urllib.parse.quote_plus(SECRET),
    SECRET.encode().hex(),
    *(base64.b64encode(b"\x80" * shift + SECRET.encode()).decode() for shift in range(3)),
])
def test_secret_variable_is_removed_in_any_spelling(redact, spelling):
    shown = redact(f"saw {spelling} here", env={"DB_PASSWORD": SECRET})
    assert re.fullmatch(r"""saw ["'\\]*<secret-1>["'\\]* here""", shown)


@pytest.mark.parametrize("secret", ["$ummer", "{Sunflower99}", "(sunflower)", "0xdeadbeef42"])
def test_secret_variable_is_removed_though_it_looks_like_a_template(redact, secret):
    assert redact(f"saw {secret} here", env={"DB_PASSWORD": secret}) == "saw <secret-1> here"


def test_path_of_a_webhook_variable_is_removed(redact):
    url = "https://alerts.example/h/0123456789abcdef"
    assert redact(url, env={"ALERT_WEBHOOK": url}) == "https://alerts.example/h/<secret-1>"
    assert redact(url, env={"SOURCE_URL": url}) == url


def test_labelled_secret_is_removed_from_later_lines(redact):
    assert redact("password=Tr0ub4dor\ngot Tr0ub4dor\n") == "password=<secret-1>\ngot <secret-1>\n"


def test_secrets_that_begin_alike_are_each_removed_whole_or_cut_short(redact):
    generator = random.Random(1)
    opening, *endings = (base64.b32encode(generator.randbytes(45)).decode() for _ in range(101))
    secrets = [opening + ending for ending in endings]
    env = {f"TOKEN_{number}": secret for number, secret in enumerate(secrets)}
    assert redact("".join(f"saw {secret} here\n" for secret in secrets), env=env) == (
        "".join(f"saw <secret-{number}> here\n" for number in range(1, 101)))
    cut = redact("".join(f"saw {secret[:100]} here\n" for secret in secrets), env=env)
    assert PLACEHOLDER.sub("", cut) == "saw  here\n" * 100


def test_secrets_that_overlap_leave_nothing(redact):
    env = {"A_TOKEN": "x7Kq2mZp9RvB4tLwX3nYc8Hd", "B_TOKEN": "9RvB4tLwX3nYc8HdJ5sF6gAe"}
    assert redact("x7Kq2mZp9RvB4tLwX3nYc8HdJ5 cut", env=env) == "<secret-1> cut"


def test_home_becomes_a_tilde(redact):
    assert redact("/srv/people/ada/a.c /srv/people/adam", env={"HOME": "/srv/people/ada"}) == (
        "~/a.c /srv/people/adam")


def test_users_patterns_and_values_are_masked(redact, configure):
    configure("[Redact]\r\n pattern = ACME-[0-9]{4}\r\n\r\n"
              "value = night.jar\r\nvalue=\"a b c\"\r\n")
    assert redact("ACME-1234 ACME-12 Night.Jar nightxjar a b c ACME%2D5678") == (
        "<secret-1> ACME-12 <secret-2> nightxjar <secret-3> <secret-4>")


@pytest.mark.parametrize("value", ["caf\u00e9", "cafe\u0301"])
def test_users_value_is_masked_however_its_accents_are_composed(redact, configure, value):
    configure(f"[redact]\nvalue = {value}\n")
    assert re.fullmatch(r"<secret-\d> <secret-\d>", redact("caf\u00e9 cafe\u0301"))


@pytest.mark.parametrize("line, cause", [
    ("pattern = nightjar(", "bad pattern"),
    ("value = nj", "3 characters"),
    ("patern = nightjar", "unknown key"),
])
def test_bad_rule_names_its_line_and_nothing_is_printed(pulsar, configure, line, cause):
    configure(f"[redact]\nvalue = fine\n{line}\n")
    result = pulsar("redact", input="text\n", check=False)
    assert (result.returncode, result.stdout) == (1, "")
    assert "config, line 3" in result.stderr and cause in result.stderr
    assert "nightjar" not in result.stderr


def test_line_is_withheld_when_a_pattern_cannot_finish(redact, configure):
    configure("[redact]\npattern = ^(a|aa)+$\n")
    assert redact(f"before\n{'a' * 80}!\nafter\n") == "before\n<withheld>\nafter\n"


def test_value_too_long_to_see_whole_is_withheld(redact):
    assert redact(f"password={'Ab1' * 300_000}\nafter\n") == (
        "password=<secret-1><withheld>\nafter\n")


def test_line_is_passed_on_before_the_input_ends(environment):
    with subprocess.Popen([BUILD / "pulsar", "redact"], env=environment, bufsize=0,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        child.stdin.write(b"password=hunter2\npassword=hun")
        assert select.select([child.stdout], [], [], 60)[0]
        assert child.stdout.readline() == b"password=<secret-1>\n"
        assert child.communicate(b"ter2")[0] == b"password=<secret-1>"


def test_memory_does_not_grow_with_a_line(environment):
    environment["ASAN_OPTIONS"] += ":quarantine_size_mb=0"
    with subprocess.Popen([BUILD / "pulsar", "redact"], env=environment, bufsize=0,
                          stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as child:
        def peak_kib_after(mebibytes):
            for _ in range(mebibytes * 256):
                child.stdin.write(b"the cache is ok " * 256)
            status = Path(f"/proc/{child.pid}/status").read_text()
            return int(re.search(r"VmHWM:\s*(\d+)", status)[1])
        early = peak_kib_after(2)
        assert peak_kib_after(16) - early < 4096
    assert child.returncode == 0


@pytest.mark.parametrize("redirection, message", [
    ("< /", "cannot read the input"),
    ("> /dev/full", "cannot write the output"),
])
def test_failed_input_or_output_is_an_error(environment, redirection, message):
    result = run("sh", "-c", f'"$0" redact {redirection}', BUILD / "pulsar", env=environment,
                 input="text\n", check=False)
    assert result.returncode == 1 and result.stderr.count("cannot") == 1
    assert message in result.stderr


def score(*argv):
    return run("env", f"PULSAR_BUILD={BUILD}", SOURCE / "scripts/score-redaction", *argv)


def test_development_sets_have_no_miss():
    sets = sorted((SOURCE / "tests/redaction").glob("development-*.txt"))
    result = score("--misses", *sets)
    assert result.stdout.count("(100.0%)") == 3


def test_scorer_counts_leaks_and_damage(tmp_path):
    (tmp_path / "set").write_text("password=⟦s:hunter2⟧ ⟦s:plain⟧\npassword=⟦e:hunter2⟧\nfine\n")
    result = score(tmp_path / "set")
    assert result.stdout == "Secrets removed: 1 of 2 (50.0%)\nEvidence kept: 1 of 2 (50.0%)\n"


def symbol_tables():
    libraries = [run("gcc", f"-print-file-name={name}").stdout.strip()
                 for name in ("libstdc++.so.6", "libgio-2.0.so.0", "libc.so.6")]
    return run("nm", "-D", *libraries).stdout + run("nm", "-DC", libraries[0]).stdout


def package_versions():
    return run("dpkg-query", "--show").stdout


def backtrace():
    victim = compile_victim("#include <stdlib.h>\nint main(void) { abort(); }")
    return run("gdb", "-nx", "-batch", "-ex", "run", "-ex", "bt -past-main",
               "-ex", "info sharedlibrary", "-ex", "disassemble", victim,
               env={"PATH": "/usr/bin:/bin"}).stdout.replace(str(victim.parent), "")


@pytest.mark.parametrize("source", [symbol_tables, package_versions, backtrace])
def test_real_evidence_is_kept(redact, source):
    text = source()
    assert text.count("\n") > 20
    assert [line for line in redact(text).splitlines() if PLACEHOLDER.search(line)] == []
