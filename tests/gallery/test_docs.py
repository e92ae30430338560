import re
from pathlib import Path

from tests.pictures import picture


def test_the_examples_in_the_python_page_run(pytestconfig, tmp_path, monkeypatch, bundle, capsys):
    page = (pytestconfig.rootpath / "docs/python.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CODIR_MODEL", str(bundle))
    Path("Pictures").mkdir()
    for name in "dog.jpg", "cat.jpg", "Pictures/bird.jpg":
        picture(Path(name).stem).save(name)
    for example in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(example, {})
    tags, hits, *progress, last = capsys.readouterr().out.splitlines()
    assert "label='dog'" in tags and "name='cat.jpg'" in hits
    assert progress[-1] == "1 of 1" and last.endswith("cat.jpg []")
