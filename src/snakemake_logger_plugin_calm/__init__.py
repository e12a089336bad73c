"""The logger that `./run` gives Snakemake. It shows progress, warnings and failures.

Snakemake finds it by this package's name, and still writes everything to its own log. The published
plugins do not serve: `rich` shows no progress in a pipe and nothing of a failed group of cluster
jobs, and `pypsa` prints every job.
"""

import logging
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent
from tqdm import tqdm

_PIPED_UPDATES, _LOG_LINES = 20, 60
_TOLD = ("Nothing to be done", "Complete log", "Trying to restart", "Terminating")
_BAR = "{percentage:3.0f}%|{bar}| {n}/{total} jobs, {elapsed} gone{postfix}"


class LogHandler(LogHandlerBase):
    writes_to_stream = has_filter = has_formatter = True
    writes_to_file = needs_rulegraph = False

    def __post_init__(self) -> None:
        self._running: dict[int, str] = {}
        self._shown_logs: set[tuple[Path, int]] = set()
        self._bar: Any = None

    def emit(self, record: logging.LogRecord) -> None:
        facts = vars(record)
        match facts.get("event"):
            case LogEvent.RUN_INFO:
                self._advance(0, facts["stats"]["total"])
            case LogEvent.PROGRESS:
                self._advance(facts["done"], facts["total"])
            case LogEvent.JOB_INFO:
                self._running[facts["jobid"]] = facts["rule_name"]
                self._name_the_running()
            case LogEvent.JOB_FINISHED:
                self._running.pop(facts["job_id"], None)
            case LogEvent.JOB_ERROR:
                self._running.pop(facts["jobid"], None)
                self._failed(facts)
            case LogEvent.GROUP_ERROR:
                self._group_failed(facts["aux_logs"])
            case _ if record.levelno >= logging.WARNING or record.getMessage().startswith(_TOLD):
                self._say(record.getMessage())

    def _say(self, text: str) -> None:
        tqdm.write(text, sys.stderr)

    def _advance(self, done: int, total: int) -> None:
        if not sys.stderr.isatty():
            step = -(-total // _PIPED_UPDATES)
            if done % step == 0 or done == total:
                self._say(f"{done} of {total} jobs are done")
            return
        if self._bar is None:
            self._bar = tqdm(total=total, bar_format=_BAR, dynamic_ncols=True)
        self._bar.n, self._bar.total = done, total
        self._name_the_running()
        if done == total:
            self._bar.close()
            self._bar = None

    def _name_the_running(self) -> None:
        if self._bar is not None:
            counts = Counter(self._running.values()).items()
            self._bar.set_postfix_str(", ".join(rule + f" ×{n}" * (n > 1) for rule, n in counts))

    def _failed(self, facts: dict[str, Any]) -> None:
        outputs = ", ".join(facts["output"])
        self._say(f"\nThe job {facts['rule_name']} failed{f', making {outputs}' * bool(outputs)}.")
        if facts["rule_msg"]:
            self._say(facts["rule_msg"])
        self._show_logs(facts["log"])

    def _group_failed(self, scheduler_logs: list[str]) -> None:
        """Only the scheduler's own log says that a group ran out of time or memory."""
        self._say("\nA group of jobs failed.")
        for name in scheduler_logs:
            if not Path(name).is_file():
                self._say(f"Its log should be {name}, which is not there yet.")
        self._show_logs(scheduler_logs)

    def _show_logs(self, names: list[str]) -> None:
        """Show the end of each log. One that a group of jobs shares is shown once."""
        for path in map(Path, names):
            if path.suffix == ".ipynb" or not path.is_file():
                continue
            if (version := (path, path.stat().st_mtime_ns)) not in self._shown_logs:
                self._shown_logs.add(version)
                lines = path.read_text(encoding="utf-8", errors="replace").splitlines()
                heading = f"{'The end of its' if len(lines) > _LOG_LINES else 'Its'} log, {path}:"
                self._say("\n    ".join([heading, *(lines[-_LOG_LINES:] or ["(empty)"])]))
