"""What a visitor does with files, and the parts of the page that tests look at."""

_TRANSFER = """([name, bytes]) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([new Uint8Array(bytes)], name));
    return transfer;
}"""


def choose(page, button, files):
    """Click a button and pick `files`, given as bytes by name."""
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name=button).first.click()
    kind = "application/octet-stream"
    chooser.value.set_files([{"name": n, "mimeType": kind, "buffer": b} for n, b in files.items()])


def drop(page, zone, name, data):
    event = {"dataTransfer": page.evaluate_handle(_TRANSFER, [name, list(data)])}
    page.dispatch_event("body", "dragenter", event)
    page.locator(".drop-zone", has_text=zone).dispatch_event("drop", event)


def paste(page, name, data):
    page.evaluate(
        "clipboardData => dispatchEvent(new ClipboardEvent('paste', { clipboardData }))",
        page.evaluate_handle(_TRANSFER, [name, list(data)]),
    )


def tiles(page):
    return page.locator(".tile:visible")


def tile(page, name):
    return tiles(page).filter(has=page.get_by_alt_text(name, exact=True))


def chip(page, label):
    return page.get_by_title(f"Replace {label}", exact=True)


def has_loaded(image):
    """Waits until an <img> really shows a picture."""
    image.page.wait_for_function("image => image.naturalWidth > 0", arg=image.element_handle())
    return image.is_visible()
