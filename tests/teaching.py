"""Teach in tests as a person would: by what the screen shows."""

from byrote.practice import PASSWORD, USER


class Teacher:
    """A drive whose nodes are named by their text. `nth` picks among several."""

    def __init__(self, drive):
        self.drive = drive

    def ref(self, name, role=None, nth=0):
        nodes = self.drive.observe(name).nodes
        named = [n for n in nodes if n["name"] == name and role in (None, n["role"])]
        assert named, f"no {role or 'node'} {name!r} in:\n{self.drive.observe()}"
        controls = [n for n in named if n["role"] not in ("text", "cell", "rowheader", "heading", "columnheader")]
        return (controls or named)[nth]["ref"]

    def click(self, name, role=None, nth=0, **options):
        return self.drive.act("click", self.ref(name, role, nth), **options)

    def fill(self, name, value, nth=0, **options):
        return self.drive.act("fill", self.ref(name, "textbox", nth), value, **options)

    def select(self, name, value, nth=0, **options):
        return self.drive.act("select", self.ref(name, "combobox", nth), value, **options)

    def act(self, verb, name, value=None, **options):
        return self.drive.act(verb, self.ref(name), value, **options)

    def read(self, output, text, type="string", nth=0, **options):
        return self.drive.read(output, self.ref(text, nth=nth), type, **options)[0]

    def read_cell(self, output, row, column, type="string", **options):
        cells = next(node["row"] for node in self.drive.observe(row).nodes if "row" in node)
        return self.drive.read(output, next(c["ref"] for c in cells if c.get("column") == column), type, **options)[0]
