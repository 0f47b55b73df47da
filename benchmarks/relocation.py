"""Score byrote's matcher on controls that were seen before and after a redesign.

FILE has one site a line, gzipped or not: {"site", "after": [element], "cases": [{"before": element,
"right": [index in after]}]}. An element has tag, id, name, class, href, alt, text, xpath and id_xpath.
The elements are put back into a tree, which goes through the same `Screen`, `describe` and `find` as a
live page does for a step that reads. Each case is scored as it is, and with its right elements removed.
"""

import argparse
import gzip
import json
from collections import Counter
from pathlib import Path
from urllib.parse import urlsplit

from byrote.errors import Stop
from byrote.locate.describe import describe
from byrote.locate.example import Example
from byrote.locate.find import find
from byrote.locate.target import Found
from byrote.locate.template import Context
from byrote.screen.raw import Document, Snapshot
from byrote.screen.tree import Screen

CONTROLS = ("a", "button", "input", "select", "textarea")
UNLISTED = -1  # the handle of an ancestor that is known only from a path


def attributes(element):
    attrs = {key: element[key] for key in ("id", "name", "class", "href", "alt") if element.get(key)}
    if element["tag"] == "input" and element.get("is_button"):
        attrs |= {"type": "submit", "value": element["text"]}
    elif element["tag"] == "input" and element["text"] == "on":  # the default value of a checkbox
        attrs["type"] = "checkbox"
    elif element["tag"] == "input":
        attrs["placeholder"] = element["text"]
    elif element["tag"] == "a" or element.get("is_button"):
        attrs["@click"] = ""
    return attrs


def screen_of(elements):
    """`elements` maps a handle to an element. Their paths give the tree, and the ids of ancestors."""
    listed = {tuple(element["xpath"].split("/")[1:]): handle for handle, element in elements.items()}
    tree = {(): ("html", {}, UNLISTED, [])}
    for path, handle in listed.items():
        for depth, step in enumerate(path, 1):
            if path[:depth] not in tree:
                own = listed.get(path[:depth], UNLISTED)
                attrs = {} if own == UNLISTED else attributes(elements[own])
                tree[path[:depth]] = (step.partition("[")[0], attrs, own, [])
                tree[path[: depth - 1]][3].append(tree[path[:depth]])
        anchor, named, below = elements[handle]["id_xpath"].removeprefix("//*[@id='").partition("']")
        if named and below.count("/") < len(path):
            tree[path[: len(path) - below.count("/")]][1].setdefault("id", anchor)
    # An element's text includes its children's, so only controls and the innermost holders keep theirs.
    outer = {
        path[:n] for path, handle in listed.items() if elements[handle]["text"] for n in range(len(path))
    }
    for path, handle in listed.items():
        tag, attrs, _, children = tree[path]
        if elements[handle]["text"] and (tag in CONTROLS or path not in outer):
            children[:] = [elements[handle]["text"]]
            attrs["@block"] = ""
    url = f"https://{likeliest_host(elements.values())}/"
    return Screen(Snapshot((Document(1, "", url, url, "", 200, tree[()]),)))


def likeliest_host(elements):
    """The file does not give a page's address, so take the host that most of its links name."""
    hosts = Counter(urlsplit(each["href"]).netloc for each in elements if each["href"].startswith("http"))
    return max(hosts, key=hosts.get, default="site.invalid")


def target_of(element):
    """What teaching would store, knowing only this element and its ancestors. None if it refuses."""
    screen = screen_of({0: element})
    try:
        return describe(screen.nodes[0], screen, Example(Context())) if screen.nodes else None
    except Stop:
        return None


def chosen(target, screen):
    found = find(target, screen, Context()) if target else None
    return found.node.handle if isinstance(found, Found) else None


def score(site):
    elements = dict(enumerate(site["after"]))
    whole, counts = screen_of(elements), Counter()
    for case in site["cases"]:
        target = target_of(case["before"])
        handle = chosen(target, whole)
        counts["refused" if handle is None else "right" if handle in case["right"] else "wrong"] += 1
        rest = screen_of({index: each for index, each in elements.items() if index not in case["right"]})
        counts.update(cases=1, refused_when_gone=int(chosen(target, rest) is None))
    return counts


def fractions(counts):
    keys = ("right", "wrong", "refused", "refused_when_gone")
    return {"cases": counts["cases"]} | {key: round(counts[key] / (counts["cases"] or 1), 4) for key in keys}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    with (gzip.open if options.file.suffix == ".gz" else open)(options.file, "rt", encoding="utf-8") as lines:
        sites = {site["site"]: score(site) for site in map(json.loads, filter(str.strip, lines))}
    total = fractions(sum(sites.values(), Counter()))
    if options.json:
        print(json.dumps(total | {"sites": {name: fractions(counts) for name, counts in sites.items()}}))
    else:
        print("\n".join(f"{key}: {value}" for key, value in total.items()))


if __name__ == "__main__":
    main()
