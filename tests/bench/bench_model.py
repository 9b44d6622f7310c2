"""The local model, beside doing the same by hand. llama.cpp's own time is most of starting it."""

from collections.abc import Iterator

from bench import Command, Comparison, benchmark
from testbed import TESTER, Bed, conda, llama
from testbed.places import visible

UNIT = "pulsar-model.service"
PROBE = ('systemctl --user is-active "$0" && curl -s -H "Authorization: Bearer '
         '$(cat ~/.config/pulsar/model-key)" http://127.0.0.1:18080/props')


@benchmark
def local_model(bed: Bed) -> Iterator[Comparison]:
    prefix = conda.llama_cpp()
    if not prefix:
        return
    env = {"PATH": f"{visible(prefix)}/bin:{bed.environment()['PATH']}"}
    file = bed.write(f"{TESTER.home}/tiny.gguf", llama.tiny_model())
    bed.start_manager()
    yield Comparison("Turn a tiny local model on",
                     Command("pulsar", "agent", "model", "on", file, env=env, expect="is ready"))
    yield Comparison("Local model's status", Command("pulsar", "agent", "model", expect="ready"),
                     {"`systemctl is-active` and `curl`":
                      Command("sh", "-c", PROBE, UNIT, expect="model_path")})
