"""The recipes keep up with the build. tests/release builds them."""

import re

import pytest

from testbed import SOURCE


def read(name):
    return (SOURCE / name).read_text()


@pytest.mark.parametrize("recipe, line", [
    ("debian/changelog", "pulsar-crash ({})"),
    ("rpm/pulsar-crash.spec", "Version:        {}\n"),
    ("arch/PKGBUILD", "pkgver={}\n"),
])
def test_recipe_has_this_version(pulsar, recipe, line):
    name, version = pulsar("--version").stdout.split()
    assert name == "pulsar"
    assert line.format(version) in read(f"packaging/{recipe}")


def test_recipes_name_every_library():
    listed = read("scripts/packages/build.txt")
    libraries = re.findall(r"^(\S+-dev) +\S+ +([a-z]\S*)$", listed, re.M)
    assert libraries
    for apt, pacman in libraries:
        assert re.search(rf"^ {apt}\b", read("packaging/debian/control"), re.M)
        assert re.search(rf"depends=.*\b{pacman}\b", read("packaging/arch/PKGBUILD"))
