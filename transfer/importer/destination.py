"""Scope resolution: which scope a record goes to. Different owners share one only where the caller asks for that."""

from functools import cached_property

from accounts import scope_names
from accounts.models import Level, Scope
from core.errors import Invalid, Problem
from transfer.importer.run import Run, Staged, sign


class ScopeResolver:
    """Make one for each transaction: it checks the caller's rights, and holds scopes that are not saved yet."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._base = run.actor.one_scope_name(run.options.get("scope"))
        owners = len(run.plan["owners"])
        # Where some records go back to the importer's own scopes, the importer is an owner too.
        self._owners = owners + bool(owners and run.plan.get("has_own"))
        self._keeps_apart = self._owners > 1 and not run.options["pool"]
        self._scopes: dict[str, Scope] = {}

    def announce(self) -> None:
        """Say what happens to owners, or refuse before anything is written."""
        report, owners = self._run.report, self._owners
        if self._keeps_apart:
            try:
                self._scope(self._below("owner"))
            except Problem:
                raise Invalid(
                    "The file holds the records of several owners, and this key cannot give each a sub-scope of the "
                    'chosen scope. Import into your own scope, or use the "pool" option to put them all into this one.'
                ) from None
            report.note(
                "The file has several owners, so each has a sub-scope. To recall from one, give its scope as ./NAME. "
                'The "pool" option puts them all into one.'
            )
        elif owners > 1:
            report.note("The records of several owners were pooled in one scope.")
        elif owners:
            report.note("The file has one owner, who got no sub-scope. Give another owner's file another scope.")

    def of(self, record: Staged) -> Scope:
        if self.goes_back(exported := record.get("exported_scope", "")):
            return self._scope(exported)
        if record["is_shared"]:
            return self._scope(scope_names.SHARED if self._shares else self._base)
        return self._scope(self._below(record["owner"]) if self._keeps_apart and record["owner"] else self._base)

    def goes_back(self, name: str) -> bool:
        """Whether a scope in Brainkeep's own CSV stands for itself: the importer's, one below it, or `shared`."""
        if name == scope_names.SHARED:
            return self._shares
        options = self._run.options
        if "scope" in options or options["pool"] or name.partition("/")[0] != self._run.actor.principal.handle:
            return False
        try:
            self._scope(name)
        except Problem:
            return False
        return True

    @cached_property
    def _shares(self) -> bool:
        options = self._run.options
        writable = self._run.actor.scopes(Level.WRITE).filter(name=scope_names.SHARED)
        return "scope" not in options and not options["pool"] and writable.exists()

    def _scope(self, name: str) -> Scope:
        if name not in self._scopes:
            self._scopes[name] = self._run.actor.scope_to_write(name)
        return self._scopes[name]

    def _below(self, owner: str) -> str:
        room = scope_names.SUB_NAME_CHARS - len(self._base.partition("/")[2]) - 1
        name = "".join(letter if letter.isprintable() and letter != "*" else "_" for letter in owner).strip()
        if name != owner or len(name) > room:
            # Two owners must not meet in one tidied name.
            name = f"{name[: max(room - 13, 0)]}-{sign(owner.encode(errors='backslashreplace'))[:12]}"
        return f"{self._base}/{name}"
