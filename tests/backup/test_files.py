"""A file that is not a whole backup is told apart, by its cause, before any database is touched."""

import gzip
import json
import random
import stat
import zipfile

import pytest

from brainkeep.backup import archive
from brainkeep.server.console import StartupError
from tests.transfer.uploads import zipped
from tests.upgrades.releases import BACKUP, EXPORT, all_releases

SAMPLE = all_releases()[-1] / BACKUP


def repacked(**changes):
    with zipfile.ZipFile(SAMPLE) as file:
        members = {name: file.read(name) for name in file.namelist()}
    members[archive.MANIFEST] = json.dumps(json.loads(members[archive.MANIFEST]) | changes.pop("notes", {}))
    if "dump" in changes:
        members[archive.DUMP] = changes["dump"]
    return zipped({name: content for name, content in members.items() if content is not None})


def contents(path):
    with archive.read(path) as backup, backup.dump() as dump:
        return backup.manifest, backup.secret_key, dump.read()


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: b"", "not a Brainkeep backup. It is empty"),
        (lambda: b"<html>404</html>", "not a Brainkeep backup.$"),
        (lambda: SAMPLE.with_name(EXPORT).read_bytes(), "It is an export: load it with `brain import`"),
        (lambda: gzip.compress(SAMPLE.read_bytes()), "gzip: unpack it first"),
        (lambda: b"PGDMP\x01", "pg_restore"),
        (lambda: zipped({"notes.md": "x"}), "a ZIP with no manifest.json"),
        (lambda: zipped({"manifest.json": "[]"}), "another program's"),
        (lambda: SAMPLE.read_bytes()[:-1], "cut off"),
        (lambda: SAMPLE.read_bytes()[:5_000], "cut off"),
        (lambda: SAMPLE.read_bytes().replace(b"\n", b"\r\n"), "damaged"),
        (lambda: repacked(dump="DROP TABLE auth_user;"), r"damaged \(database.sql has changed"),
        (lambda: repacked(dump=None), "it lacks database.sql"),
        (lambda: repacked(notes={"migrations": [1]}), "no usable 'migrations'"),
        (lambda: repacked(notes={"rows": {"auth_user": None}}), "no usable 'rows'"),
        (lambda: zipped({"manifest.json": "{\n,"}), "manifest.json is not JSON at line 2"),
        (lambda: repacked(notes={"version": 2, "rows": None}), "from a newer Brainkeep .* has format 2"),
    ],
)
def test_unusable_file_is_refused_by_its_cause(tmp_path, make, cause):
    (tmp_path / "file").write_bytes(make())

    with pytest.raises(StartupError, match=cause):
        contents(tmp_path / "file")


def test_flipped_bit_is_refused_unless_it_changes_nothing(tmp_path):
    whole, expected, chance, refused = SAMPLE.read_bytes(), contents(SAMPLE), random.Random(9), 0
    # Most at the end, where the ZIP keeps its structure.
    for place in [*chance.sample(range(len(whole)), 20), *chance.sample(range(len(whole) - 250, len(whole)), 60)]:
        damaged = bytearray(whole)
        damaged[place] ^= 1 << chance.randrange(8)
        (tmp_path / "file").write_bytes(damaged)
        try:
            assert contents(tmp_path / "file") == expected
        except StartupError:
            refused += 1

    assert refused > 20


def test_backup_that_breaks_off_leaves_the_earlier_one_and_nothing_else(tmp_path):
    manifest, key, dump = contents(SAMPLE)
    path = tmp_path / "nightly.zip"
    archive.write(path, manifest, key, [dump])

    def breaking_off():
        yield dump[:100]
        raise StartupError("pg_dump died")

    with pytest.raises(StartupError):
        archive.write(path, manifest, key, breaking_off())

    assert (list(tmp_path.iterdir()), contents(path)) == ([path], (manifest, key, dump))
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
