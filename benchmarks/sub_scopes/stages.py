"""What happens to one data folder, in a process of its own, which imports models once Django is set up."""

from benchmarks.speed.plan import Figures, Plan, django_on, model_settings
from testkit.database import copy_migrated_database
from testkit.server import Server

SUB_SCOPES = "./*"
# How many of them are written to before each sleep.
CHANGED = 10


def measure(plan: Plan) -> Figures:
    if not plan.folder.exists():
        plan.folder.mkdir(parents=True)
        copy_migrated_database(plan.folder / "home")
    with django_on(plan.folder):
        from benchmarks.speed import bench
        from benchmarks.sub_scopes import parts, store

        store.prepare(plan)
        if "sleep" in plan.parts:
            return parts.sleep(plan)
    server = Server(plan.folder, **model_settings())
    try:
        server.start()
        with django_on(plan.folder), bench.opened(plan, server) as opened:
            return parts.reads(opened)
    finally:
        server.close()
