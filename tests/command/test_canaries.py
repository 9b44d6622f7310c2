"""Secrets planted all over a real crash reach none of Pulsar's outputs."""

import base64
import json
import urllib.parse

import pytest

from testbed import ROOT, TESTER, compile_victim, dump_core, wait_for
from testbed.session import Session

# The first five look like nothing but a word or two: only their source says that they are secret.
CANARIES = {
    "argument": "plumcanary",
    "variable": "figcanary",
    "spaced": "lime canary/7+x",
    "folder": "datecanary",
    "thread": "pearcanary",
    "labelled": "Kiwi4canary",
    "url": "s3-melon-canary",
    "vendor": "ghp_" + "canary0Zq81xxAb4Cd9Ef2Gh7Jk5Mn3Pq6Rs",
    "mail": "quince.canary@example.org",
    "harmless": "yuzucanary",
}
ENVIRONMENT = {"DB_PASSWORD": CANARIES["variable"], "API_SECRET": CANARIES["spaced"],
               "UPLOAD_TOKEN": CANARIES["folder"], "SESSION_KEY": CANARIES["thread"],
               "FLAVOUR": CANARIES["harmless"]}
LINES = [
    "signing in with {argument}".format_map(CANARIES),
    "tried '{variable}' twice".format_map(CANARIES),
    "GET /login/" + urllib.parse.quote(CANARIES["spaced"], safe=""),
    "sent " + base64.b64encode("me:{variable}".format_map(CANARIES).encode()).decode(),
    '{{"user": "{mail}", "password": "{labelled}"}}'.format_map(CANARIES),
    "cannot reach postgres://app:{url}@db/shop".format_map(CANARIES),
    "pushing as {vendor}".format_map(CANARIES),
]
FORMS = ["canary", base64.b64encode("me:{variable}".format_map(CANARIES).encode()).decode()[4:-4],
         b"canary"[::-1].hex(), b"figcan"[::-1].hex(), TESTER.home]

LEAKY = r"""
#define _GNU_SOURCE
#include <assert.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
static void *sign_in(void *how)
{
    char message[200];
    pthread_setname_np(pthread_self(), getenv("SESSION_KEY"));
    snprintf(message, sizeof message, "login(\"%s\") == 0", getenv("DB_PASSWORD"));
    if (strcmp(how, "abort") == 0)
        __assert_fail(message, __FILE__, __LINE__, __func__);
    return *(void **)*(void **)getenv("DB_PASSWORD");
}
int main(int argc, char **argv)
{
    pthread_t thread;
    fputs(getenv("OUTPUT"), stderr);
    pthread_create(&thread, NULL, sign_in, argv[1]);
    pthread_join(thread, NULL);
}
"""
ENVIRONMENT["OUTPUT"] = "\n".join([*LINES, ""])

each_death = pytest.mark.parametrize("death", ["abort", "fault"])


def leaks(*outputs):
    return [line for output in outputs for line in output.splitlines()
            if any(form in line for form in FORMS)]


def install(bed, death):
    folder = f"{TESTER.home}/{CANARIES['folder']}"
    program = bed.write(f"{folder}/leaky", compile_victim(LEAKY, name="leaky"))
    return folder, [program, death, "--password", CANARIES["argument"]]


def mcp_call(tool, **arguments):
    messages = [("initialize", {"protocolVersion": "2025-06-18", "capabilities": {},
                                "clientInfo": {"name": "test", "version": "1"}}),
                ("tools/call", {"name": tool, "arguments": arguments})]
    return "".join(json.dumps({"jsonrpc": "2.0", "id": number, "method": method,
                               "params": params}) + "\n"
                   for number, (method, params) in enumerate(messages))


@each_death
def test_no_canary_reaches_a_report_listing_notification_agent_or_log(bed, death):
    session = Session(bed)
    session.configure("[terminal]\ncommand = xterm -geometry 90x30+0+300 -e\n")
    folder, argv = install(bed, death)
    pid = bed.crash(*argv, env=ENVIRONMENT, cwd=folder).pid
    logged = [str(entry["MESSAGE"]) for entry in bed.journal(f"_PID={pid}")]
    assert len(leaks(*logged)) >= len(LINES)

    notifications = session.desktop.wait_for_notifications(1)
    session.desktop.click("Ask Claude Code")
    [asked] = wait_for(session.asked, "the agent")
    assert "sign_in" in asked["report"] and "signing in with <secret-" in asked["report"]

    results = [bed.pulsar("report", "--crash", pid, *options, user=user)
               for options in ([], ["--text"], ["--text", "--deep"]) for user in (TESTER, ROOT)]
    results += [bed.pulsar("doctor", "crashes", *options) for options in ([], ["--json"])]
    results += [bed.pulsar("mcp", input=mcp_call("report", crash=str(pid))),
                bed.pulsar("mcp", input=mcp_call("crashes"))]
    assert all("leaky" in result.stdout for result in results)
    results += [bed.pulsar(*command, check=False) for command in (["doctor"], ["report", "--text"])]

    # A file that is gone is named in the gaps.
    bed.run("rm", argv[0])
    bed.run("sh", "-c", "rm /var/lib/systemd/coredump/*", user=ROOT)
    results.append(bed.pulsar("report", "--crash", pid, "--text"))

    own_log = [str(entry["MESSAGE"]) for entry in bed.journal()
               if "pulsar" in entry.get("_COMM", "") + entry.get("USER_UNIT", "")]
    assert not leaks(*(result.stdout + result.stderr for result in results), *own_log,
                     repr(notifications), asked["report"], *asked["argv"],
                     session.ledger().read_text())


@each_death
def test_no_canary_reaches_the_report_of_a_caught_crash(module_bed, death):
    folder, argv = install(module_bed, death)
    printed = module_bed.pulsar("catch", "--deep", "--", *argv, env=ENVIRONMENT, cwd=folder,
                                check=False).stderr
    own, found, report = printed.partition("leaky crashed")
    assert found and leaks(own) and not leaks(report)


@each_death
def test_no_canary_reaches_the_report_of_a_core_file(pulsar, death):
    core = dump_core(compile_victim(LEAKY, name="leaky"), death, "--password",
                     CANARIES["argument"], env=ENVIRONMENT)
    report = pulsar("report", "--core", core, "--deep").stdout
    assert "sign_in" in report and not leaks(report)
