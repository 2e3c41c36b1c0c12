from tests.workspace.fixtures import *  # noqa: F403
