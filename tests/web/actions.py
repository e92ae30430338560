"""What a visitor does with files, and the parts of the page that tests look at."""

from tests.pictures import encoded

BIRDS = {f"bird{seed}.png": encoded("bird", scene="snow", seed=seed) for seed in range(70)}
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


def drag_in(page, name, data):
    event = {"dataTransfer": page.evaluate_handle(_TRANSFER, [name, list(data)])}
    page.dispatch_event("body", "dragenter", event)
    return event


def drop(page, zone, name, data):
    event = drag_in(page, name, data)
    page.locator(".drop-zone", has_text=zone).dispatch_event("drop", event)


def drop_folder(page, folder):
    """Onto the left of the window. Only the browser itself can make a drag that holds a folder."""
    session = page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(folder)], "dragOperationsMask": 1}
    for step in "dragEnter", "dragOver", "drop":
        session.send("Input.dispatchDragEvent", {"type": step, "x": 200, "y": 300, "data": data})


def swipe(target, across, rest=150):
    """A finger that lifts without a `rest` flings, and a fling eats the next tap."""
    box = target.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 3
    session = target.page.context.new_cdp_session(target.page)
    for step, share in ("touchStart", 0), ("touchMove", 0.5), ("touchMove", 1):
        points = [{"x": x + across * share, "y": y}]
        session.send("Input.dispatchTouchEvent", {"type": step, "touchPoints": points})
    target.page.wait_for_timeout(rest)
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def paste(page, name, data):
    page.evaluate(
        "clipboardData => dispatchEvent(new ClipboardEvent('paste', { clipboardData }))",
        page.evaluate_handle(_TRANSFER, [name, list(data)]),
    )


def tiles(page):
    return page.locator(".tile:visible")


def tile(page, name):
    return tiles(page).filter(has=page.get_by_alt_text(name, exact=True))


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def heading(page, name):
    return page.get_by_role("heading", name=name, exact=True)


def search_from(page, name):
    tile(page, name).click()
    page.get_by_role("link", name="Find similar").click()


def search_for(page, words):
    box = page.get_by_role("combobox", name="Search your photos")
    box.fill(words)
    box.press("Enter")


def chip(page, label):
    return page.get_by_title(f"Replace {label}", exact=True)


def has_loaded(image):
    """Waits until an <img> really shows a picture."""
    image.page.wait_for_function("image => image.naturalWidth > 0", arg=image.element_handle())
    return image.is_visible()


def store(service, files):
    """Upload `files`, given as bytes by name. Returns their ids by name."""
    answer = service.http.post("/images", files=[("files", file) for file in files.items()])
    return {result["name"]: result["id"] for result in answer.json()["results"]}


def write(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder
