"""Three graders and a chief examiner, in Chromium."""

import re


def test_anonymous_double_valuation_publishing_and_revaluation(team, start_server, open_page):
    url = start_server(team.workspace.directory).url.rstrip("/")

    def sign_in(name):
        page = open_page(url)
        page.get_by_label("Name").fill(name)
        page.get_by_label("Password").fill(team.PASSWORD)
        page.get_by_role("button", name="Sign in").click()
        page.get_by_role("link", name="team", exact=True).click()
        return page

    def mark_open_tasks(page, get_marks):
        """Return the dummy number of each task. `get_marks` receives that number."""
        page.goto(f"{url}/exams/team/tasks")
        numbers = []
        while card := page.query_selector("#answer"):
            assert not any(student in page.content() for student in team.STUDENTS)
            assert page.inner_text("#proposal .score").startswith("–")
            numbers.append(re.search(r"Booklet (\d{6})", page.inner_text("#answer-meta"))[1])
            page.click(f'.mark-button[data-marks="{get_marks(numbers[-1])}.0"]')
            card.wait_for_element_state("hidden")
            page.get_by_text("✓ Saved").wait_for()
        page.get_by_text("No answer is waiting for you").wait_for()
        return numbers

    chief, graders = sign_in("Kiran"), [sign_in(name) for name in team.GRADERS]
    chief.get_by_role("link", name="Team", exact=True).click()
    chief.get_by_role("button", name="Allocate").click()
    chief.get_by_role("link", name="Dummy numbers and masks").click()
    disputed_number = chief.locator(".page-grid li", has_text="Bhaskar").locator("strong").inner_text()
    chief.get_by_role("link", name="Team", exact=True).click()
    chief.get_by_role("link", name="Double valuation").click()
    chief.get_by_role("button", name="Start double valuation").click()
    chief.get_by_text("Booklets in double valuation: 3.").wait_for()

    # Any two of these marks for Bhaskar differ by more than the threshold, and 1 and 3 are the nearest two.
    valued_numbers = [
        number
        for page, marks in 2 * list(zip(graders, (1, 3, 8), strict=True))
        for number in mark_open_tasks(
            page, lambda number, marks=marks: marks if number == disputed_number else 5
        )
    ]
    assert (len(valued_numbers), valued_numbers.count(disputed_number)) == (14, 6)
    chief.reload()
    assert chief.locator("#open-valuations dd").all_inner_texts() == ["0", "0", "0"]
    assert chief.locator("#grader-statistics .fraction").first.inner_text().startswith("+")

    chief.get_by_role("link", name="Results").click()
    assert chief.locator("td.total").all_inner_texts() == ["11", "5", "11"]
    chief.get_by_role("button", name="Publish").click()
    chief.get_by_role("link", name="Team", exact=True).click()
    chief.get_by_role("link", name="Revaluation").click()
    chief.get_by_label("Name or roll number").fill("anuradha")
    chief.get_by_label("2", exact=True).check()
    chief.get_by_role("button", name="Request a revaluation").click()
    chief.locator(".revaluation").wait_for()
    assert sum(len(mark_open_tasks(page, lambda _: 7)) for page in graders) == 1
    chief.reload()
    chief.get_by_role("button", name="Accept the re-mark").click()
    chief.get_by_text("Revaluation accepted").wait_for()
    assert chief.locator("td.total").all_inner_texts()[:2] == ["11", "13"]
    chief.get_by_role("link", name="Results").click()
    assert chief.locator("td.total").all_inner_texts() == ["13", "5", "11"]
