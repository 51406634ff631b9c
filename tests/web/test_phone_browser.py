"""The phone's screen in a phone-sized Chromium, on loopback."""

import io

import docx
import openpyxl
import pytest
from PIL import Image
from playwright import sync_api as playwright_api

from inkgrade.exam import booklets, pages
from inkgrade.scans.files import Scan
from inkgrade.scans.pages import count_pages, load_page
from inkgrade.web.i18n import read_po_catalog

PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}
SCHEME_PARAGRAPHS = [
    "Marking scheme",
    *("1. Which part of a plant makes food? A) root B) leaf C) stem D) flower [1]", "Answer: B"),
    *("2. Which organ pumps blood? A) heart B) liver C) brain D) skin [1]", "Answer: A"),
    *("3. Which star is nearest? A) Polaris B) Vega C) the Sun D) Sirius [1]", "Answer: C"),
    *("4. At how many degrees Celsius does water boil? [1]", "Answer: 100"),
    *("5. How many bones does a human have? [1]", "Answer: 206"),
    *("6. కిరణజన్య సంయోగక్రియ అంటే ఏమిటి? [2]", "Answer: మొక్కలు సూర్యరశ్మి సహాయంతో ఆహారం తయారు చేసుకుంటాయి."),
    *("7. బాష్పీభవనం అంటే ఏమిటి? [2]", "Answer: వేడి వల్ల నీరు ఆవిరిగా మారుతుంది."),
]


def create_photo(image):
    content = io.BytesIO()
    Image.fromarray(image).save(content, "JPEG", quality=90)
    return {"name": "image.jpg", "mimeType": "image/jpeg", "buffer": content.getvalue()}


def take_photo(phone, image):
    phone.locator("#camera:enabled").set_input_files(create_photo(image))


def wait_until_received(phone, photo_count):
    phone.locator("[data-state=stored]:visible").nth(photo_count - 1).wait_for()


def test_photos_survive_a_dropped_connection_and_a_closed_tab(workspace, example, start_server, open_page):
    first, second = (load_page(Scan(example / "booklets" / f"{name}.pdf"), 1) for name in ("ravi", "kiran"))
    page = open_page(f"{start_server(workspace.directory).url}exams/typed/")
    page.get_by_role("button", name="Use my phone").click()
    phone = open_page(page.inner_text("#pairing-url"), **PHONE)
    phone.fill("#student", "Devi")
    take_photo(phone, first // 5)
    phone.get_by_text("This photo is too dark.").wait_for()

    def drop_response(route):
        route.fetch()
        route.abort()

    phone.route("**/photos/**", drop_response, times=1)
    phone.get_by_label("Take it again").set_input_files(create_photo(first))
    phone.get_by_text("The computer is not answering.").wait_for()
    wait_until_received(phone, 1)
    assert not phone.locator(".has-problems").count()

    phone.route("**/photos/**", lambda route: route.abort())
    phone.get_by_role("button", name="Next student").click()
    take_photo(phone, second)
    phone.get_by_text("The computer is not answering.").wait_for()
    context, url = phone.context, phone.url
    phone.close()
    phone = context.new_page()
    phone.goto(url)
    page.locator("#connected strong", has_text="2").wait_for()
    wait_until_received(phone, 1)
    assert phone.evaluate("document.documentElement.scrollWidth") == 360
    with workspace.open_exam() as exam:
        page_counts = {item.student: item.pages for item in booklets.booklets(exam) if item.pages}
        assert page_counts == {"Devi": 1, "Booklet 5": 1}
        assert len(pages.pages(exam, booklets.find_booklet(exam, "Devi"), aside=True)) == 2


@pytest.mark.parametrize("language", ["en", "te", "ps"])
def test_workflow_from_docx_and_photos_to_register(language, tmp_path, example, start_server, open_page):
    catalog = None if language == "en" else read_po_catalog(language)

    def translate_label(text):
        return catalog[text].string if catalog else text

    scheme = docx.Document()
    for text in SCHEME_PARAGRAPHS:
        scheme.add_paragraph(text)
    scheme.save(tmp_path / "scheme.docx")

    page = open_page(start_server(tmp_path / "empty").url, locale=language)
    page.get_by_label(translate_label("Title")).fill("Science 7")
    page.get_by_label(translate_label("Language of the writing")).select_option("te")
    page.get_by_role("button", name=translate_label("Create the exam")).click()
    page.get_by_label(translate_label("Upload a key")).set_input_files(tmp_path / "scheme.docx")
    page.get_by_role("button", name=translate_label("Save the key")).click()
    phone_button = page.get_by_role("button", name=translate_label("Use my phone"))
    phone_button.wait_for()
    setup_url = page.url
    phone_button.click()

    phone = open_page(page.inner_text("#pairing-url"), **PHONE)
    phone.get_by_label(translate_label("Name or roll number")).fill("Ravi")
    scan = Scan(example / "booklets" / "ravi.pdf")
    for number in range(1, count_pages(scan) + 1):
        take_photo(phone, load_page(scan, number))
        wait_until_received(phone, number)
    assert phone.get_attribute("html", "lang") == language and not phone.locator(".has-problems").count()
    page.get_by_role("button", name=translate_label("Finish and disconnect")).click()

    try:
        page.locator(".heading .primary").wait_for(timeout=20_000)
    except playwright_api.TimeoutError:
        page.goto(setup_url)
    page.locator(".heading .primary").click()
    while page.wait_for_selector("#answer, #done:not([data-working])").get_attribute("id") == "answer":
        card = page.query_selector("#card > *")
        page.locator("#answer .mark-button").last.click()
        card.wait_for_element_state("hidden")
    page.get_by_role("link", name=translate_label("See the results")).click()
    with page.expect_download() as download:
        page.get_by_role("link", name=translate_label("Download the register")).click()
    download.value.save_as(tmp_path / "register.xlsx")

    header, row = openpyxl.load_workbook(tmp_path / "register.xlsx").active.values
    register = dict(zip(header, row, strict=True))
    assert "Ravi" in row and page.get_attribute("html", "lang") == language
    assert (register["2"], register["5"]) == (1, 1)
    assert register["total"] == sum(register[str(number)] for number in range(1, 8))
