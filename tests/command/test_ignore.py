"""`pulsar crashes ignore` and the file behind it."""

from concurrent.futures import ThreadPoolExecutor

import pytest


@pytest.fixture
def file(home):
    (home / ".config/pulsar").mkdir(parents=True)
    return home / ".config/pulsar/ignore"


@pytest.fixture
def ignore(pulsar):
    return lambda *argv, **options: pulsar("crashes", "ignore", *argv, **options)


def test_add_list_and_remove(ignore):
    assert ignore("list", "--json").json() == {"ignore": []}
    for pattern in ("firefox", "~/src/*", "FireFox", " Café "):
        ignore("add", pattern)
    assert ignore().stdout == "firefox\n~/src/*\nCafé\n"
    ignore("remove", "FIREFOX")
    assert ignore("list", "--json").json() == {"ignore": ["~/src/*", "Café"]}

    result = ignore("remove", "firefox", check=False)
    assert result.returncode == 1 and "not on the ignore list" in result.stderr


def test_file_as_people_type_it_is_read_and_kept(ignore, file):
    typed = "\ufeff# games\r\n\r\n  steam\t# at every exit\r\nc#app\r\nlast"
    file.write_bytes(typed.encode())
    assert ignore().stdout == "steam\nc#app\nlast\n"
    ignore("add", "new")
    assert file.read_bytes().startswith(typed.encode())
    assert ignore().stdout == "steam\nc#app\nlast\nnew\n"


@pytest.mark.parametrize("content, cause", [
    ("a\n".encode("utf-16"), "UTF-16"), (b"a\ncaf\xe9\n", "line 2: not UTF-8"),
    (b"a\rb\r", "CR alone"), (b"a\n" * 600_000, "limit")], ids=["utf-16", "latin-1", "cr", "huge"])
def test_unreadable_file_is_named_and_left_alone(pulsar, ignore, file, content, cause):
    file.write_bytes(content)
    for words in (["list"], ["add", "x"], ["remove", "a"]):
        result = ignore(*words, check=False)
        assert (result.returncode, result.stdout) == (1, "") and cause in result.stderr
    assert file.read_bytes() == content
    assert cause in pulsar("doctor", "ignore-list").stdout


@pytest.mark.parametrize("pattern", ["", "  ", "two\nlines", "# comment", b"\xff"])
def test_pattern_that_would_not_read_back_is_refused(ignore, file, pattern):
    assert ignore("add", pattern, check=False).returncode == 2
    assert not file.exists()


def test_changes_at_the_same_time_are_all_kept(ignore):
    names = [f"app{n}" for n in range(12)]
    with ThreadPoolExecutor(len(names)) as pool:
        list(pool.map(lambda name: ignore("add", name), names))
    assert sorted(ignore().stdout.split()) == sorted(names)
