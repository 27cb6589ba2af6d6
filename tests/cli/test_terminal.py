"""Tests of terminal output."""

from imgquant.cli.terminal import print_error


def test_error_escapes_control_characters_and_keeps_markup(capsys):
    print_error("[red]é\n\x1b[0m.png")
    assert capsys.readouterr().err == "imgquant: [red]é\\n\\x1b[0m.png\n"
