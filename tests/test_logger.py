import logging

from snakemake_interface_logger_plugins.common import LogEvent

from snakemake_logger_plugin_calm import LogHandler


def test_a_failed_group_shows_the_schedulers_log(tmp_path, capsys):
    cause = "slurmstepd: error: *** JOB 7 ON node CANCELLED DUE TO TIME LIMIT ***"
    (log := tmp_path / "7.log").write_text("a line\n" * 100 + cause)
    late = tmp_path / "8.log"
    facts = dict(event=LogEvent.GROUP_ERROR, groupid="fit", aux_logs=[str(log), str(late)])
    record = logging.makeLogRecord({"msg": "Error in group", "levelno": logging.ERROR, **facts})
    LogHandler(common_settings=None, settings=None).emit(record)
    said = capsys.readouterr().err
    assert cause in said and str(log) in said and str(late) in said
