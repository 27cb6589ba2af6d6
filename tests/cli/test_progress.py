import io
import sys

from imgquant.cli.progress import _show_progress
from imgquant.segmentation.tiled.progress import progress_callback, track_tiles


class Terminal(io.StringIO):
    def isatty(self):
        return True


def show_tile_progress(monkeypatch, quiet):
    terminal = Terminal()
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", terminal)
    with _show_progress(["one input"], quiet):
        for stage in ("classifying", "measuring"):
            assert list(track_tiles(stage, "abc")) == list("abc")
    assert progress_callback.get() is None
    return terminal.getvalue()


def test_each_pass_over_tiles_shows_its_progress(monkeypatch):
    output = show_tile_progress(monkeypatch, quiet=False)
    assert "classifying tile 1 of 3" in output
    assert "measuring tile 3 of 3" in output


def test_quiet_hides_the_progress_over_tiles(monkeypatch):
    assert show_tile_progress(monkeypatch, quiet=True) == ""
