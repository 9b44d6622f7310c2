"""Models by name: real curl and a real llama-server, with a stand-in for Hugging Face."""

import re
import subprocess
from pathlib import Path

import pytest
from local_model import MODELS, Owner, llama_programs
from stand_ins import put

from testbed import ROOT, TESTER, llama, run


class Hub:
    def __init__(self, bed, folder):
        self.folder = folder
        self.log = put(folder / "requests", "", 0o666)
        script = bed.write(f"{folder}/server.py", Path(__file__).with_name("hub_server.py"))
        server = bed.spawn("/usr/bin/python3", script, folder, stdout=subprocess.PIPE,
                           stderr=subprocess.DEVNULL)
        self.address = f"http://127.0.0.1:{int(server.stdout.readline())}"

    def publish(self, path, answer="tiny answer"):
        put(self.folder / path, "").write_bytes(llama.tiny_model(answer))
        return self.folder / path

    def mood(self, name, value):
        (self.folder / name).unlink() if value is None else put(self.folder / name, str(value))

    def downloads(self):
        return [line.strip() for line in self.log.read_text().splitlines() if "/store/" in line]


@pytest.fixture
def hub(bed, tmp_path):
    return Hub(bed, tmp_path)


@pytest.fixture
def owner(bed, hub):
    user = Owner(bed)
    user.env["HF_ENDPOINT"] = hub.address + "/"
    return user


def test_the_default_is_downloaded_once_and_purged(bed, hub, owner):
    for variant in ("Q8_0", "Q4_K_M", "UD-Q4_K_M"):
        hub.publish(f"Qwen/Qwen3-4B-GGUF/Qwen3-4B-{variant}.gguf", variant)
    assert "Downloading Qwen3-4B-Q4_K_M.gguf" in owner.model("on").stdout
    assert owner.chat(owner.key()) == (200, "Q4_K_M")

    assert "Kept the models" in owner.model("off").stdout
    requests = hub.log.read_text()
    owner.model("on", "qwen/qwen3-4b-gguf:q4_k_m")
    assert hub.log.read_text() == requests

    owner.model("off", "--purge")
    assert not bed.path(MODELS).exists() and bed.path(owner.tiny).exists()


def test_every_part_of_a_split_model_is_fetched(hub, owner):
    whole = hub.publish("ada/big/Q8 0/whole", "from parts")
    run(llama_programs() / "llama-gguf-split", "--split-max-tensors", "5", whole,
        whole.with_name("big-Q8_0"))
    owner.model("on", "hf.co/ada/big:Q8_0")
    assert len(hub.downloads()) == 3
    assert owner.chat(owner.key()) == (200, "from parts")


def test_a_cut_download_goes_on_where_it_stopped(hub, owner):
    hub.publish("ada/tiny/tiny.gguf")
    hub.mood("cut", 40000)
    assert "goes on from there" in owner.refused("on", "ada/tiny")
    assert not owner.status()["enabled"]
    hub.mood("cut", None)
    owner.model("on", "ada/tiny")
    assert hub.downloads()[-1].endswith("bytes=40000-")
    assert owner.chat(owner.key()) == (200, "tiny answer")


def test_a_server_that_cannot_resume_gets_a_fresh_start(hub, owner):
    hub.publish("ada/tiny/tiny.gguf")
    hub.mood("cut", 40000)
    owner.refused("on", "ada/tiny")
    hub.mood("cut", None)
    hub.mood("whole", True)
    assert "afresh" in owner.refused("on", "ada/tiny")
    owner.model("on", "ada/tiny")


def test_a_spoilt_download_is_never_used(hub, owner):
    hub.publish("ada/tiny/tiny.gguf")
    hub.mood("spoil", True)
    assert "SHA-256" in owner.refused("on", "ada/tiny")
    assert [file for file in owner.files() if "models" in file and ".pulsar" not in file] == []
    hub.mood("spoil", None)
    owner.model("on", "ada/tiny")


def test_wrong_names_say_what_there_is(hub, owner):
    hub.publish("ada/tiny/tiny-Q8_0.gguf")
    hub.publish("ada/plain/model.safetensors")
    assert "tiny-Q8_0" in owner.refused("on", "ada/tiny:Q2_K")
    assert "no GGUF model" in owner.refused("on", "ada/plain")
    assert "check the name" in owner.refused("on", "ada/absent")
    requests = hub.log.read_text()
    owner.refused("on", "secret-project/model.gguf")
    assert hub.log.read_text() == requests


def test_a_gated_model_takes_the_token(hub, owner):
    hub.publish("ada/tiny/tiny.gguf")
    hub.mood("token", "hf_opensesame")
    assert "HF_TOKEN" in owner.refused("on", "ada/tiny")
    owner.env["HF_TOKEN"] = "hf_opensesame\r\n"
    owner.model("on", "ada/tiny")


def test_a_full_disk_is_noticed_first(bed, hub, owner):
    hub.publish("ada/tiny/tiny.gguf")
    bed.run("mkdir", "-p", MODELS)
    bed.run("mount", "-t", "tmpfs", "-o", f"size=32k,uid={TESTER.uid}", "small", MODELS, user=ROOT)
    assert "has room for" in owner.refused("on", "ada/tiny")
    assert hub.downloads() == []


def test_purge_takes_only_downloads(bed, hub, owner):
    hub.publish("ada/tiny/tiny.gguf")
    mine = bed.write(f"{MODELS}/mine/model.gguf", "mine")
    owner.model("on", "ada/tiny")
    owner.model("off", "--purge")
    assert bed.run("find", MODELS, "-type", "f").stdout == f"{mine}\n"
    assert MODELS not in owner.model("off").stdout + owner.model("off", "--purge").stdout


def test_progress_is_shown_on_a_terminal_only(bed, hub, owner):
    hub.publish("ada/tiny/tiny.gguf")
    hub.publish("ada/other/tiny.gguf")
    assert owner.model("on", "ada/tiny").stderr == ""
    shown = bed.run("script", "-qec", "pulsar agent model on ada/other", "/dev/null", env=owner.env)
    assert re.search(r"\d+%  [\d.]+\s\w+ of [\d.]+\skB", shown.stdout)
