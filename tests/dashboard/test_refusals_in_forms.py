from playwright.sync_api import expect


def test_a_refused_form_names_the_field_by_its_label(browse, ana, bud):
    page = browse(ana, f"/memories/{bud.remember('The gate is teal.')['id']}")
    page.get_by_role("button", name="Edit", exact=True).click()
    page.get_by_label("Content").fill("   ")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".refusal")).to_have_text("Content: This field may not be blank.")
