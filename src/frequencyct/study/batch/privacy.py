"""Keeping an input's paths, which can name its patient, out of all that a batch writes."""

import logging
import re
import sys
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from frequencyct.scan import InputError
from frequencyct.study.batch.results import Notes
from frequencyct.study.datasets.private_paths import redacted

log = logging.getLogger("frequencyct")

_OPTION = re.compile(r"--(series|geometry|centre|photons|volume|remove-stripes)\b")


def hide_inputs_in_command() -> None:
    """Take the inputs' path out of the command line, which Snakemake copies into its logs."""
    sys.argv[:] = [re.sub(r"(?s)\b(inputs|geometry|series)=.*", r"\1=...", x) for x in sys.argv]


def _for_a_batch(message: str, paths: Mapping[str, Path]) -> str:
    """Put a message on one line, with no path, and with a batch's keys in place of options."""
    text = redacted(message, paths).removeprefix("its path: ")
    text = _OPTION.sub(lambda option: f"`{option[1].replace('-', '_')}`", text)
    return " ".join(text.split())


@contextmanager
def noting(notes: Notes, paths: Mapping[str, Path]) -> Iterator[None]:
    """Note the warnings, and the reason if the input is bad. Any other error ends the job.

    No path of the input reaches the notes or the log.
    """

    def screen(record: logging.LogRecord) -> bool:
        record.msg = _for_a_batch(record.getMessage(), paths)
        record.args = ()
        if record.levelno >= logging.WARNING:
            notes["cautions"].append(record.msg)
        return True

    for handler in log.handlers:
        handler.addFilter(screen)
    try:
        yield
    except (InputError, FloatingPointError) as error:
        notes["problem"] = _for_a_batch(str(error), paths)
        log.info("refused: %s", notes["problem"])
    except Exception as error:
        traceback.print_tb(error.__traceback__)
        sys.exit(f"{type(error).__name__}: {redacted(str(error), paths)}")
    finally:
        for handler in log.handlers:
            handler.removeFilter(screen)


def silence_libraries() -> None:
    """Drop the warnings and log lines of other libraries, which quote files' names and contents."""
    logging.captureWarnings(True)
    logging.getLogger().addHandler(logging.NullHandler())
