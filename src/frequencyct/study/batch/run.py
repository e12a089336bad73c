"""One run of a batch: what it has to do, and what it does before and after its jobs."""

from collections.abc import Mapping
from pathlib import Path

from filelock import FileLock, Timeout

from frequencyct.pipeline.fingerprint import file_digest
from frequencyct.scan import InputError
from frequencyct.study.batch.config import Batch
from frequencyct.study.batch.given import Input, Order, digest, link
from frequencyct.study.batch.inputs import find_inputs
from frequencyct.study.batch.jobs import batch_runner
from frequencyct.study.batch.names import label_of, name_inputs
from frequencyct.study.batch.results import OUTCOME, Notes, Results, entries, read_notes, remove
from frequencyct.study.batch.series import without_uid
from frequencyct.study.batch.summary import Row, closing_lines, row_of, status_of, write_summary


class BatchRun:
    """Making one changes nothing on disk, so a dry run may do it."""

    def __init__(self, batch: Batch, force: bool = False) -> None:
        self.batch = batch
        self.results = Results(batch.results)
        model = batch.model and file_digest(batch.model)
        self._recipe = batch_runner(batch, "cpu").record() | {"model": model}
        found, self._passed_over = find_inputs(batch)
        self.results.check_own()
        self.inputs = name_inputs(found, batch, self.results)
        if not (found or self.results.finished()):
            raise InputError(f"{batch.inputs}: the folder holds no inputs")
        self._lock = FileLock(self.results.root / ".lock", timeout=0)
        self._pending = [name for name in self.inputs if self._is_pending(name, force)]

    def targets(self) -> list[Path]:
        """List the last file of each attempt that this run has to make."""
        return [self._attempt(name) / OUTCOME for name in self._pending]

    def start(self) -> None:
        """Take the folder for this run, and hand each pending input to its jobs."""
        self.results.root.mkdir(parents=True, exist_ok=True)
        self.results.mark.touch()
        try:
            self._lock.acquire()
        except Timeout:
            raise InputError(f"{self.results.root}: another batch is writing here") from None
        self._tidy_results()
        self._link_inputs()
        for name in self._pending:
            self._hand_over(name)

    def finish(self) -> tuple[str, int]:
        """Write the summary. Return a few lines about it, and the run's exit status."""
        finished = self.results.finished()
        rows = [self._row(name, finished.get(name, {})) for name in self.inputs]
        gone = (name for name in finished if name not in self.inputs)
        rows += [row_of(name, None, "kept", finished[name]) for name in gone]
        write_summary(self.results.summary, rows)
        for row in rows:
            if row["outcome"] == "denoised":
                self._clear_attempts(row["name"])
        self._lock.release()
        lines = closing_lines(rows, self._passed_over)
        if not self._pending:
            lines.insert(0, "Nothing to be done: no input is new or changed.")
        return "\n".join(lines), status_of(rows)

    def _version(self, given: Input) -> str:
        """Return a digest of all that decides an input's result."""
        return digest(given.stamp, given.options, self._recipe)

    def _attempt(self, name: str) -> Path:
        """Return the folder in which an input's jobs work. Any change of theirs gives a new one."""
        given = self.inputs[name]
        causes = self._version(given), label_of(given, self.batch), self.batch.slices_per_job
        return self.results.work / name / digest(*causes)

    def _is_current(self, name: str, result: Notes) -> bool:
        label: Mapping[str, str] = result.get("label", {})
        return label.get("version") == self._version(self.inputs[name])

    def _is_pending(self, name: str, force: bool) -> bool:
        given = self.inputs[name]
        result = self.results.result(name)
        if given.problem or (result and not given.row.path.exists()):
            return False
        return force or not (self._is_current(name, result) or self._refusal(name))

    def _refusal(self, name: str) -> Notes:
        notes = read_notes(self._attempt(name) / OUTCOME)
        return notes if notes.get("problem") else {}

    def _row(self, name: str, result: Notes) -> Row:
        given = self.inputs[name]
        if given.problem:
            return row_of(name, given, "refused", result, {"problem": given.problem})
        if self._is_current(name, result):
            return row_of(name, given, "denoised", result)
        if result and not given.row.path.exists():
            return row_of(name, given, "kept", result)
        if refusal := self._refusal(name):
            return row_of(name, given, "refused", result, refusal)
        failure = {"problem": f"a job failed or has not run; see logs/{name}"}
        return row_of(name, given, "unfinished", result, failure)

    def _hand_over(self, name: str) -> None:
        given = self.inputs[name]
        attempt = self._attempt(name)
        if not attempt.exists():
            self._clear_attempts(name)
            remove([self.results.logs / name])
        label = label_of(given, self.batch) | {"version": self._version(given)}
        opened = without_uid(given)
        Order(opened, opened.stamp, label).write(attempt)

    def _clear_attempts(self, name: str) -> None:
        remove(path for path in entries(self.results.work / name) if path.name != "fit")

    def _tidy_results(self) -> None:
        """Undo a replacement that was cut short, and clear the refusals that version 0.2 stored."""
        for name in self.results.finished():
            self.results.recover(name)
        for folder in entries(self.results.denoised):
            if read_notes(folder / OUTCOME).get("problem") and len(entries(folder)) == 1:
                remove([folder, self.results.work / folder.name, self.results.logs / folder.name])

    def _link_inputs(self) -> None:
        """Link each name to its input. The link of a result stays when its input has gone."""
        self.results.links.mkdir(exist_ok=True)
        known = {*self.inputs, *self.results.finished()}
        remove(x for x in entries(self.results.links) if x.is_symlink() and x.name not in known)
        for name, given in self.inputs.items():
            link(self.results.links / name, given.trace or given.row.path)
