import io
import sys

import pytest

from spherekernels.cli.progress import Progress


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize("stream", [io.StringIO, Terminal])
def test_the_display_counts_the_jobs_and_says_once_that_it_compiles(tmp_path, monkeypatch, stream):
    monkeypatch.setattr(sys, "stderr", stream())
    monkeypatch.setenv("TERM", "xterm")
    with Progress(tmp_path) as progress:
        (tmp_path / "digits/svm-l2.x1.partial").mkdir(parents=True)
        (tmp_path / "digits/svm-l2.log").write_text("Compiling solve_pairs\n")
        (tmp_path / "report.x2.partial").mkdir()
        (tmp_path / "report.log").write_text("[bold]a class\n")
        progress.hear("3 of 20 steps (15%) done\n")
        progress._next_line = 0
        progress.show()
        progress.show()
    shown = sys.stderr.getvalue()
    assert shown.count("Compiling the numerical code") == 1
    for part in ("3 of 20 jobs done", "digits/svm-l2 (compiling)", "report ([bold]a class)"):
        assert part in shown
    assert ("\x1b" in shown) == (stream is Terminal)
