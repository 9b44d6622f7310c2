"""`pulsar agent add` and `remove`: what they make, what they leave, and that one undoes the other.

npm is the real one, with a registry that the test serves. toolbox and pip are stand-ins.
"""

import http.server
import io
import json
import os
import shutil
import subprocess
import tarfile
import threading
import time
import tomllib

import pytest
from stand_ins import put, snapshot, stand_in, without_agents

from testbed import BUILD, ROOT, SOURCE, TESTER, run, wait_for

PULSAR = str(BUILD / "pulsar")
ENTRY = {"command": PULSAR, "args": ["mcp"]}
FILES = {"claude": ".claude.json", "codex": ".codex/config.toml",
         "gemini": ".gemini/settings.json", "opencode": ".config/opencode/opencode.json"}
GUIDES = {"claude": ".claude/rules/pulsar.md", "codex": ".codex/AGENTS.md",
          "gemini": ".gemini/GEMINI.md", "opencode": ".config/opencode/AGENTS.md"}
RECEIPTS = ".local/state/pulsar/agents"


@pytest.fixture
def home(home):
    (home / RECEIPTS).mkdir(parents=True)
    return home


@pytest.fixture
def environment(environment):
    return without_agents(environment)


@pytest.fixture
def native(home):
    for name in [*FILES, "aider"]:
        stand_in(home / ".local/bin" / name)


def servers(home, name):
    text = (home / FILES[name]).read_text()
    if name == "codex":
        return tomllib.loads(text)["mcp_servers"]
    return json.loads(text)["mcp" if name == "opencode" else "mcpServers"]


def source(pulsar, name):
    return next(agent["source"] for agent in pulsar("agent", "--json").json()["agents"]
                if agent["name"] == name)


@pytest.mark.parametrize("name, entry", [
    ("claude", {"type": "stdio", **ENTRY}), ("codex", ENTRY), ("gemini", ENTRY),
    ("opencode", {"type": "local", "command": [PULSAR, "mcp"]})])
def test_add_connects_once_and_remove_undoes_it(pulsar, home, native, name, entry):
    before = snapshot(home)
    said = pulsar("agent", "add", name).stdout
    assert [line.split()[0] for line in said.splitlines()] == [
        "Skipped", "Linked", "Linked", "Registered"]
    assert (home / GUIDES[name]).read_text() == (SOURCE / "data/AGENTS.md").read_text()
    agent_home = (home / GUIDES[name].replace("rules/", "")).parent
    assert "name: crash-triage" in (agent_home / "skills/crash-triage/SKILL.md").read_text()
    assert servers(home, name) == {"pulsar": entry}
    assert source(pulsar, name) == "native"

    added = snapshot(home)
    again = pulsar("agent", "add", name).stdout
    assert all(line.startswith("Skipped") for line in again.splitlines())
    assert snapshot(home) == added

    pulsar("agent", "remove", name)
    assert snapshot(home) == before
    assert "nothing" in pulsar("agent", "remove", name).stdout


@pytest.mark.parametrize("name, text", [
    ("claude", '{"mcpServers":{},"big":123456789012345678901234,"cut":"\\ud83d","n":1.10}'),
    ("claude", '{\n  "projects": {"/p": {"mcpServers": {"pulsar": {}}}},\n  "x": "a//b"\n}\n'),
    ("gemini", '\ufeff{ // mine\r\n\t"mcpServers": { /* } */\r\n"other": {"command": "x"},},\r\n}'),
    ("opencode", "{}"),
    ("codex", 'model = "m" # mine\n[mcp_servers.pulsar-editor]\ncommand = "x"'),
    ("codex", 'model = "m"\r\n\r\n[mcp_servers]\r\nother = { command = "x" }\r\n'),
    ("codex", 'notes = """\n[mcp_servers.pulsar]\n"""\nlist = [\n  ["a"], # ]\n]\n\n\n'),
    ("codex", 'quoted = ["""say "hi"""", "["]\n'),
    ("codex", ""),
])
def test_every_other_byte_of_the_settings_is_kept(pulsar, home, native, name, text):
    file = put(home / FILES[name], text, 0o640)
    assert "Registered" in pulsar("agent", "add", name).stdout
    if name != "gemini":
        assert PULSAR in json.dumps(servers(home, name)["pulsar"])
    assert "pulsar already" in pulsar("agent", "add", name).stdout
    pulsar("agent", "remove", name)
    assert file.read_bytes() == text.encode() and file.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("name, file, text", [
    ("claude", FILES["claude"], '{"mcpServers": {"pulsar": {"command": "mine"}}}'),
    ("opencode", ".config/opencode/opencode.jsonc", '{"mcp": {"pul\\u0073ar": {}}} // mine'),
    ("codex", FILES["codex"], '[ mcp_servers . "pulsar" ]\ncommand = "mine"\n'),
    ("codex", FILES["codex"], '[mcp_servers]\npulsar = { command = "mine" }\n'),
    ("codex", FILES["codex"], '\ufeff[mcp_servers.pulsar]\ncommand = "mine"\n'),
    ("codex", FILES["codex"], 'mcp_servers.pulsar.command = "mine"\n'),
])
def test_what_the_user_has_is_never_replaced(pulsar, home, native, name, file, text):
    put(home / file, text)
    put(home / GUIDES[name], "my rules")
    put((home / GUIDES[name].replace("rules/", "")).parent / "skills/crash-triage/SKILL.md", "mine")
    before = snapshot(home)
    assert pulsar("agent", "add", name).stdout.count("Skipped") == 4
    assert snapshot(home) == before
    pulsar("agent", "remove", name)
    assert snapshot(home) == before


def test_no_link_hides_a_file_of_the_users(pulsar, home, native):
    put(home / ".claude/CLAUDE.md", "my rules")
    put(home / ".agents/skills/crash-triage/SKILL.md", "mine")
    assert pulsar("agent", "add", "opencode").stdout.count("would hide your") == 2
    assert list(snapshot(home / ".config/opencode")) == ["opencode.json"]


@pytest.mark.parametrize("name, text, message", [
    ("claude", '{\n"key": "sk-private" oops}', "line 2"),
    ("claude", '{"mcpServers": []}', "not an object"),
    ("gemini", "{\0}\0", "UTF-16"),
    ("codex", 'mcp_servers = { other = { command = "x" } }\n', "inline table"),
    ("codex", 'keys = [\n"sk-private",\n', "ends inside"),
])
def test_settings_that_cannot_be_edited_are_left_alone(pulsar, home, native, name, text, message):
    file = put(home / FILES[name], text)
    result = pulsar("agent", "add", name, check=False)
    assert result.returncode == 1 and message in result.stderr and str(file) in result.stderr
    assert "sk-private" not in result.stderr and file.read_text() == text


def test_remove_finds_its_entry_after_the_agent_rewrote_the_file(pulsar, home, native):
    pulsar("agent", "add", "claude")
    file = home / FILES["claude"]
    theirs = {"theme": "dark", "mcpServers": {"other": {"command": "x"}}}
    rewritten = {**theirs, "mcpServers": {**theirs["mcpServers"], **servers(home, "claude")}}
    file.write_text(json.dumps(rewritten, indent=2))
    pulsar("agent", "remove", "claude")
    assert file.read_text() == json.dumps(theirs, indent=2)


def test_remove_keeps_what_the_user_changed_since(pulsar, home, native):
    pulsar("agent", "add", "codex")
    (home / GUIDES["codex"]).unlink()
    put(home / GUIDES["codex"], "my rules")
    with (home / FILES["codex"]).open("a") as file:
        file.write("startup_timeout_sec = 30\n")
    assert pulsar("agent", "remove", "codex").stdout.count("changed or removed since") == 2
    assert (home / GUIDES["codex"]).read_text() == "my rules"
    assert servers(home, "codex")["pulsar"] == {**ENTRY, "startup_timeout_sec": 30}


def test_settings_kept_in_a_dotfiles_folder_stay_there(pulsar, home, native):
    kept = put(home / "dotfiles/claude.json", "{}")
    (home / FILES["claude"]).symlink_to(kept)
    pulsar("agent", "add", "claude")
    assert "pulsar" in json.loads(kept.read_text())["mcpServers"]


def test_remove_follows_settings_that_were_moved_among_the_dotfiles(pulsar, home, native):
    pulsar("agent", "add", "claude")
    file = home / FILES["claude"]
    file.symlink_to(file.rename(home / "kept.json"))
    pulsar("agent", "remove", "claude")
    assert file.is_symlink() and json.loads(file.read_text()) == {}


@pytest.mark.parametrize("name", [FILES["claude"], ".claude"])
def test_a_link_to_something_missing_is_not_replaced(pulsar, home, native, name):
    (home / name).symlink_to("unmounted/claude")
    assert f"{name} is a link" in pulsar("agent", "add", "claude", check=False).stderr
    assert (home / name).is_symlink()


def test_read_only_settings_are_not_replaced(pulsar, home, native):
    file = put(home / FILES["codex"], 'model = "m"\n', 0o444)
    said = pulsar("agent", "add", "codex", check=False).stderr
    assert "is read-only" in said and f"'{PULSAR} mcp'" in said
    assert file.read_text() == 'model = "m"\n'


def test_root_makes_no_files_in_the_home_of_the_user_behind_sudo(bed):
    bed.write(f"{TESTER.home}/.local/bin/claude", "#!/bin/sh\n", mode=0o755)
    result = bed.pulsar("agent", "add", "claude", user=ROOT, check=False,
                        env={"HOME": TESTER.home, "SUDO_UID": str(TESTER.uid)})
    assert "without sudo" in result.stderr
    assert not bed.path(f"{TESTER.home}/.claude.json").exists()


def test_remove_waits_for_broken_settings_to_be_repaired(pulsar, home, native):
    before = snapshot(home)
    pulsar("agent", "add", "gemini")
    file = home / FILES["gemini"]
    sound = file.read_text()
    file.write_text(sound + "oops")
    result = pulsar("agent", "remove", "gemini", check=False)
    assert result.returncode == 1 and "not valid JSON" in result.stderr
    file.write_text(sound)
    pulsar("agent", "remove", "gemini")
    assert snapshot(home) == before


def test_moved_folders_are_followed_and_passed_to_the_server(pulsar, home, native):
    variables = {"CODEX_HOME": home / "cx", "XDG_CONFIG_HOME": home / 'my "config"'}
    pulsar("agent", "add", "codex", env=variables)
    entry = tomllib.loads((home / "cx/config.toml").read_text())["mcp_servers"]["pulsar"]
    assert entry["env"] == {"XDG_CONFIG_HOME": str(variables["XDG_CONFIG_HOME"])}
    pulsar("agent", "remove", "codex")
    assert not (home / "cx").exists()


def test_add_follows_pulsar_to_a_new_prefix(pulsar, home, native, environment, tmp_path):
    before = snapshot(home)
    pulsar("agent", "add", "gemini")
    shutil.copytree(SOURCE / "data", tmp_path / "data")
    run(shutil.copy(PULSAR, tmp_path), "agent", "add", "gemini", env=environment)
    assert (home / GUIDES["gemini"]).readlink() == tmp_path / "data/AGENTS.md"
    assert servers(home, "gemini")["pulsar"]["command"] == str(tmp_path / "pulsar")
    pulsar("agent", "remove", "gemini")
    assert snapshot(home) == before


def test_folders_that_two_agents_needed_go_with_the_last(pulsar, home, environment, registry):
    before = snapshot(home)
    for verb in "add", "remove":
        for name in "codex", "gemini":
            pulsar("agent", verb, name)
    assert snapshot(home) == before


def test_a_damaged_receipt_stops_remove(pulsar, home, native):
    pulsar("agent", "add", "claude")
    put(home / RECEIPTS / "claude.json", '{"schema": 1, "made": [{"kind": "link"')
    result = pulsar("agent", "remove", "claude", check=False)
    assert result.returncode == 1 and "damaged" in result.stderr
    assert (home / GUIDES["claude"]).exists()


def package(name, command):
    """Like some of the real ones, it works only once its install script has run."""
    manifest = {"name": name, "version": "1.0.0", "bin": {command: "main"},
                "scripts": {"postinstall": "cat real >main"}}
    files = {"package.json": json.dumps(manifest), "main": "#!/bin/sh\nexit 1",
             "real": '#!/bin/sh\necho "$@"'}
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for file, text in files.items():
            member = tarfile.TarInfo(f"package/{file}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return manifest, packed.getvalue()


@pytest.fixture
def registry(environment, tmp_path):
    """Serves stand-ins under the names of Codex's and Gemini's packages, and no others."""
    pages = {}

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            body = pages.get(self.path.lower().replace("%2f", "/"))
            self.send_response(200 if body else 404)
            self.end_headers()
            self.wfile.write(body or b"{}")

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        for name, command in ("@openai/codex", "codex"), ("@google/gemini-cli", "gemini"):
            manifest, pages[f"/{command}.tgz"] = package(name, command)
            version = {**manifest, "dist": {"tarball": f"{address}/{command}.tgz"}}
            pages[f"/{name}"] = json.dumps({"name": name, "dist-tags": {"latest": "1.0.0"},
                                            "versions": {"1.0.0": version}}).encode()
        environment.update(npm_config_registry=address, npm_config_cache=str(tmp_path / "npm"),
                           npm_config_update_notifier="false")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield
        server.shutdown()


def test_an_absent_agent_is_installed_under_the_home_folder(pulsar, home, registry):
    before = snapshot(home)
    assert "Installed @openai/codex" in pulsar("agent", "add", "codex").stdout
    assert (home / ".local/bin/codex").resolve().is_relative_to(home / ".local/share/pulsar")
    assert source(pulsar, "codex") == "prefix"
    assert pulsar("agent", "run", "codex", "a  b").stdout == "a  b\n"
    added = snapshot(home)
    pulsar("agent", "add", "codex")
    assert snapshot(home) == added

    put(home / ".codex/auth.json", "my login")
    pulsar("agent", "remove", "codex")
    assert snapshot(home) == {**before, ".codex": False, ".codex/auth.json": b"my login"}


@pytest.mark.parametrize("name, message", [("claude", "Claude Code: npm failed"),
                                           ("codex", "Codex: it does not start")])
def test_a_failed_install_leaves_nothing(pulsar, home, registry, name, message):
    before = snapshot(home)
    result = pulsar("agent", "add", name, env={"npm_config_ignore_scripts": "true"}, check=False)
    assert result.returncode == 1 and f"cannot install {message}" in result.stderr
    assert snapshot(home) == before


def test_the_shim_works_and_is_known_however_folders_are_spelled(pulsar, home, environment,
                                                                 registry):
    pulsar("agent", "add", "codex", env={"XDG_DATA_HOME": "data"})
    environment["PATH"] = f"{home}/.local/state/../bin:{environment['PATH']}"
    assert source(pulsar, "codex") == "prefix"
    assert "Kept" not in pulsar("agent", "remove", "codex").stdout


def test_an_install_that_was_killed_is_finished_by_the_next(pulsar, home, environment, registry,
                                                            tmp_path):
    stand_in(tmp_path / "bin/npm", "os.kill(os.getppid(), 9)")
    before = snapshot(home)
    path = f"{tmp_path}/bin:{environment['PATH']}"
    assert pulsar("agent", "add", "codex", env={"PATH": path}, check=False).returncode == -9
    assert "Installed" in pulsar("agent", "add", "codex").stdout
    pulsar("agent", "remove", "codex")
    assert snapshot(home) == before


def test_a_file_in_the_shims_place_is_kept(pulsar, home, registry):
    mine = put(home / ".local/bin/codex", "not executable")
    assert "in the way" in pulsar("agent", "add", "codex", check=False).stderr
    assert mine.read_text() == "not executable"


def test_aider_goes_into_a_virtual_environment(pulsar, home, environment, tmp_path):
    pip = stand_in(tmp_path / "pip", "os.symlink('/bin/true', sys.argv[0][:-3] + 'aider')")
    put(tmp_path / "bin/python3", f'#!/bin/sh\nmkdir "$3/bin"; cp {tmp_path}/pip "$3/bin"', 0o755)
    pulsar("agent", "add", "aider", env={"PATH": f"{tmp_path}/bin:{environment['PATH']}"})
    assert pip.calls()[0]["argv"][1:] == ["install", "aider-chat"]
    assert source(pulsar, "aider") == "prefix"


@pytest.fixture
def toolbox(environment, tmp_path):
    made = str(tmp_path / "created")
    environment["PATH"] = f"{tmp_path}/bin:{environment['PATH']}"
    return stand_in(tmp_path / "bin/toolbox", f"if 'create' in sys.argv: os.mkdir({made!r})\n"
                                              f"sys.exit(not os.path.exists({made!r}))")


def test_where_there_is_toolbox_the_agent_goes_into_one(pulsar, home, toolbox, tmp_path):
    before = snapshot(home)
    pulsar("agent", "add", "codex", env={"XDG_CONFIG_HOME": tmp_path})
    assert source(pulsar, "codex") == "toolbox"
    assert servers(home, "codex")["pulsar"] == {
        "command": "flatpak-spawn",
        "args": ["--host", f"--env=XDG_CONFIG_HOME={tmp_path}", PULSAR, "mcp"],
        "env": {"XDG_RUNTIME_DIR": f"/run/user/{os.getuid()}"}}
    assert str((home / GUIDES["codex"]).readlink()) == f"/run/host{BUILD}/data/AGENTS.md"
    pulsar("agent", "remove", "codex")
    assert snapshot(home) == before

    calls = [call["argv"][1:] for call in toolbox.calls()]
    inside, prefix = ["run", "--container", "agents"], "/opt/pulsar/agents/codex"
    assert ["--assumeyes", "create", "agents"] in calls
    assert [*inside, "sudo", "npm", "install", "--global", "--allow-scripts=@openai/codex",
            "--prefix", prefix, "@openai/codex"] in calls
    assert calls[-1] == [*inside, "sudo", "rm", "-rf", prefix]


def test_add_installs_again_once_the_toolbox_is_gone(pulsar, home, toolbox, tmp_path):
    before = snapshot(home)
    pulsar("agent", "add", "codex")
    assert "Skipped installing" in pulsar("agent", "add", "codex").stdout
    (tmp_path / "created").rmdir()
    said = pulsar("agent", "add", "codex").stdout
    assert "Created the toolbox" in said and "Installed" in said
    pulsar("agent", "remove", "codex")
    assert snapshot(home) == before


def test_variables_follow_an_agent_into_the_toolbox(pulsar, environment, tmp_path):
    agent = stand_in(tmp_path / "codex")
    toolbox = stand_in(tmp_path / "bin/toolbox", f"""
argv = [word.replace("/opt/pulsar/agents/codex/bin", {str(tmp_path)!r}) for word in sys.argv[4:]]
if "a  b" in argv: os.execvpe(argv[0], argv, {{"PATH": "/usr/bin"}})""")
    environment["PATH"] = f"{tmp_path}/bin:{environment['PATH']}"
    pulsar("agent", "add", "codex")
    key = "private '$(id)'\n\"two\""
    pulsar("agent", "run", "codex", "a  b", env={"API_KEY": key, "XDG_RUNTIME_DIR": tmp_path})
    [call] = agent.calls()
    assert call["argv"][1:] == ["a  b"]
    assert (call["env"]["API_KEY"], call["env"]["PATH"]) == (key, "/usr/bin")
    assert "private" not in str(toolbox.calls()[-1]["argv"])
    assert not list(tmp_path.glob("pulsar-variables*"))


def test_add_waits_while_claude_code_writes_its_file(environment, home):
    stand_in(home / ".local/bin/claude")
    lock = home / ".claude.json.lock"
    lock.mkdir()
    patience_ends = time.monotonic() + 5
    with subprocess.Popen([BUILD / "pulsar", "agent", "add", "claude"], env=environment) as adding:
        receipt = home / ".local/state/pulsar/agents/claude.json"
        wait_for(lambda: receipt.exists() and '"server"' in receipt.read_text(), "the plan")
        put(home / ".claude.json", '{"mcpServers": {"other": {}}}')
        lock.rmdir()
        in_time = time.monotonic() < patience_ends
    if in_time:  # on a machine that stalled, it was right to go ahead
        assert adding.returncode == 0 and servers(home, "claude").keys() == {"other", "pulsar"}
    assert not lock.exists()
