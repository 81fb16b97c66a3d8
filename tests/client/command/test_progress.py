import pytest

from brain_client.cli import progress


@pytest.mark.parametrize(
    ("shares", "logged"),
    [
        ([0, 0.99, 1], [0, 99, 100]),
        ([0.95, 1, 1], [95, 100]),
        ([0, 0.05, 0.12, 0.19, 0.2, 1], [0, 12, 20, 100]),
    ],
)
def test_log_gets_a_line_for_each_tenth_and_for_the_end(shares, logged, monkeypatch, capsys):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    with progress.Progress("Importing") as shown:
        for share in shares:
            shown.update(share)
    assert capsys.readouterr().err.splitlines() == [f"Importing: {percent}%" for percent in logged]
