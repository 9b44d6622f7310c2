"""Help, suggestions and manual pages, for every command in the table."""

import re

import pytest

from testbed import BUILD, SOURCE, run


def helps(pulsar, *path):
    text = pulsar(*path, "--help").stdout
    yield path, text
    for child in re.findall(r"^  (\S+)", text.partition("Commands:\n")[2].split("\n\n")[0], re.M):
        yield from helps(pulsar, *path, child)


def test_every_command_has_an_example_of_itself(pulsar):
    found = dict(helps(pulsar))
    assert {("report",), ("agent", "ask"), ("doctor", "crashes")} <= set(found)
    assert ("complete",) not in found
    for path, text in found.items():
        assert " ".join(["pulsar", *path]) in text.partition("Example:\n")[2], path


@pytest.mark.parametrize("typed, meant", [
    ("reprot --crash 1", "report"), ("REPORT", "report"), ("doc", "doctor"), ("ctach", "catch"),
    ("redcat", "redact"), ("agent defualt", "agent default"), ("stauts", "status"),
    ("doctor crash --all", "doctor crashes"), ("agent guard of", "agent guard off"),
])
def test_mistyped_command_gets_a_suggestion(pulsar, typed, meant):
    result = pulsar(*typed.split(), check=False)
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr.endswith(f"did you mean 'pulsar {meant}'?\n")


@pytest.mark.parametrize("typed", ["frobnicate", "complet", "", "x" * 100_000], ids=len)
def test_word_like_no_command_gets_none(pulsar, typed):
    result = pulsar(typed, check=False)
    assert result.returncode == 2
    assert result.stderr.endswith("see 'pulsar --help'\n")


def test_option_before_its_command_is_explained(pulsar):
    result = pulsar("agent", "--json", "list", check=False)
    assert result.returncode == 2 and "'pulsar agent list OPTION...'" in result.stderr


def test_required_option_is_offered_before_any_dash_is_typed(pulsar):
    assert "\n--check\t" in pulsar("complete", "pulsar", "update", "").stdout


def manual(page):
    result = run("man", "--warnings", "--local-file", page,
                 env={"PATH": "/usr/bin", "MANWIDTH": "1000", "LANG": "C.UTF-8"})
    assert result.stderr == ""
    return result.stdout


def test_manual_has_every_command_and_option(pulsar):
    page = manual(BUILD / "data/man/pulsar.1")
    for path, text in list(helps(pulsar))[1:]:
        section = re.search(rf"^   pulsar {' '.join(path)}\b.*?Example:", page, re.M | re.S)[0]
        for option in re.findall(r"^  (?:-\w, )?(--[\w-]+)", text, re.M):
            assert option == "--help" or option in section, path


def test_settings_manual_has_every_key():
    page = manual(SOURCE / "data/man/pulsar-config.5")
    table = (SOURCE / "base/settings.c").read_text()
    keys = re.findall(r'\{"(\w+)[^"]*", "([\w-]+)", VALUE_', table)
    assert keys
    for section, key in keys:
        parts = [part for part in page.split("\n   [") if part.startswith(section)]
        assert f"\n       {key} =" in "".join(parts), section
