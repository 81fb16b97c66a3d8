"""Looking into a backup, and forging one that differs from it."""

import re
import zipfile
from dataclasses import replace

from brainkeep.backup import archive


def tables_in(path):
    """Each table's columns and its rows, as COPY writes them."""
    with zipfile.ZipFile(path) as file:
        dump = file.read(archive.DUMP).decode()
    blocks = re.findall(r"^COPY \w+\.(\w+) \((.*?)\) FROM stdin;\n(.*?)^\\\.$", dump, re.MULTILINE | re.DOTALL)
    return {table: (columns, sorted(rows.split("\n")[:-1])) for table, columns, rows in blocks}


def forged(original, path, edit_dump=lambda dump: dump, **manifest_changes):
    """With checksums that fit."""
    with archive.read(original) as backup, backup.dump() as dump:
        archive.write(path, replace(backup.manifest, **manifest_changes), backup.secret_key, [edit_dump(dump.read())])
    return path
