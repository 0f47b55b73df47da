"""A GTK program that draws a server's simple pages with native widgets, and submits their forms.

So the surface contract's pages can be shown on a desktop, and tests can ask the server what was sent.
It runs on Debian's own Python, which has GTK. Two attributes make it misbehave: a form's `delay` keeps the
old page up for that many milliseconds, and a field's `steal` moves the focus to that field at any change.
"""

import sys
from html.parser import HTMLParser
from urllib.parse import urlencode, urljoin
from urllib.request import ProxyHandler, build_opener

import gi

gi.require_version("Gtk", "3.0")
from gi.repository import GLib, Gtk  # noqa: E402

view = Gtk.ScrolledWindow()


def load(address, body=None):
    with build_opener(ProxyHandler({})).open(urljoin(sys.argv[1], address), body) as reply:
        page = Page(reply.read().decode())
    if old := view.get_child():
        old.destroy()
    view.add(page.grid)
    view.show_all()


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.grid, self.lines = Gtk.Grid(row_spacing=4, column_spacing=8), 0
        self.form, self.values, self.fields = {}, {}, {}
        self.tag, self.facts, self.rows = "", {}, []
        self.feed(html)
        self.close()

    def line(self, *widgets):
        for column, widget in enumerate(widgets):
            self.grid.attach(widget, column, self.lines, 3 - len(widgets), 1)
        self.lines += 1

    def field(self, widget, value):
        name = self.facts["name"]
        self.values[name], self.fields[name] = value, widget
        self.line(Gtk.Label(label=f"{name}:"), widget)

    def handle_starttag(self, tag, attrs):
        self.tag, self.facts = tag, (facts := dict(attrs))
        kind = facts.get("type")
        if tag == "form":
            self.form = facts
        elif tag == "tr":
            self.rows.append([])
        elif kind == "hidden":
            self.values[facts["name"]] = lambda: facts["value"]
        elif kind == "checkbox":
            box = Gtk.CheckButton()
            self.field(box, lambda: facts["value"] if box.get_active() else None)
        elif tag == "input":
            entry = Gtk.Entry(text=facts.get("value", ""), editable="readonly" not in facts)
            entry.set_visibility(kind != "password")
            entry.connect("activate", lambda _: self.submit({}))
            if "steal" in facts:
                entry.connect("changed", lambda _: self.fields[facts["steal"]].grab_focus())
            self.field(entry, entry.get_text)
        elif tag == "textarea":
            area = Gtk.TextView()
            self.field(area, lambda: area.get_buffer().props.text.replace("\n", "\r\n"))
        elif tag == "select":
            self.options = options = Gtk.ListStore(str, str, bool)
            self.combo = combo = Gtk.ComboBox(model=options)
            combo.pack_start(drawn := Gtk.CellRendererText(), True)
            combo.add_attribute(drawn, "text", 0)
            combo.add_attribute(drawn, "sensitive", 2)
            self.field(combo, lambda: options[combo.get_active()][1])

    def handle_data(self, data):
        facts, text = self.facts, " ".join(data.split())
        if not text:
            return
        if self.tag == "option":
            self.options.append([text, facts.get("value", text), "disabled" not in facts])
            self.combo.set_active(0)
        elif self.tag in ("th", "td"):
            self.rows[-1].append(text)
        elif self.tag in ("button", "a"):
            button = Gtk.Button(label=text, sensitive="disabled" not in facts)
            own = {facts["name"]: facts["value"]} if "name" in facts else {}
            button.connect("clicked", lambda _: load(facts["href"]) if "href" in facts else self.submit(own))
            self.line(button)
        else:
            self.line(*(Gtk.Label(label=part) for part in text.split("|")))

    def handle_endtag(self, tag):
        if tag == "table":
            headings, *rows = self.rows
            table = Gtk.TreeView(model=(store := Gtk.ListStore(*[str] * len(headings))))
            for number, heading in enumerate(headings):
                table.append_column(Gtk.TreeViewColumn(heading, Gtk.CellRendererText(), text=number))
            for row in rows:
                store.append(row)
            self.line(Gtk.ScrolledWindow(child=table, min_content_height=200, min_content_width=400))

    def submit(self, own):
        sent = urlencode({name: value() for name, value in self.values.items() if value() is not None} | own)
        action = self.form["action"]
        request = (action, sent.encode()) if self.form.get("method") == "post" else (f"{action}?{sent}",)
        GLib.timeout_add(int(self.form.get("delay", 0)), load, *request)


load("")
window = Gtk.Window(title="", child=view, default_width=500, default_height=400)
window.connect("destroy", Gtk.main_quit)
window.show_all()
Gtk.main()
