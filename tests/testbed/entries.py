"""Journal entries in numbers, and journals of several machines."""

from pathlib import Path

from .bed import ROOT, Bed, Crash
from .process import Word, run

REMOTE = "/lib/systemd/systemd-journal-remote"


def crash_fields(bed: Bed, crash: Crash) -> dict[str, Word]:
    """What systemd-coredump logged for a real crash, to be changed and given to `bed.log`."""
    entry = bed.journal(f"COREDUMP_PID={crash.pid}")[-1]
    return {name: value if isinstance(value, str) else bytes(value)
            for name, value in entry.items() if not name.startswith("_")}


def export_journal(bed: Bed, file: Path) -> Path:
    """Writes the bed's journal as systemd-journal-upload would send it."""
    bed.sync_journal()
    bed.run("sh", "-c", 'journalctl --all --output=export >"$0"', file, user=ROOT)
    return file


def receive_journal(exported: Path, folder: Path) -> Path:
    """Has the real systemd-journal-remote store an export in `folder`, for anyone to read."""
    stored = folder / f"remote-{exported.stem}.journal"
    run(REMOTE, "--output", stored, exported)
    stored.chmod(0o644)
    return stored
