from unittest.mock import patch

import pytest

from tests.dashboard.browser import chromium, open_page, serving, wait_for_answers


@pytest.fixture(scope="session")
def address(django_db_setup):
    # The model is loaded already, and between tests the database is closed to other threads.
    with patch("brainkeep.server.probes.warm_up"), serving() as url:
        yield url


@pytest.fixture(scope="package")
def browser():
    # Playwright keeps an event loop running on this thread, and Django would take the tests for asynchronous code.
    with pytest.MonkeyPatch.context() as environment, chromium() as running:
        environment.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "true")
        yield running


@pytest.fixture
def browse(transactional_db, browser, address):
    """`browse(ana, "/memories")` opens a tab. The test fails if any tab's console shows an error."""
    errors, pages = [], []

    def visit(caller, path="/", **options):
        pages.append(open_page(browser, address, caller and caller.principal.user, errors, **options))
        pages[-1].goto(path)
        wait_for_answers(pages[-1])
        return pages[-1]

    visit.errors = errors
    yield visit
    for page in pages:
        page.context.close()
    assert errors == []
