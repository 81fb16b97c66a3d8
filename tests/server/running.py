from testkit.server import *  # noqa: F403
