"""Reads a web page as a browser's parser would."""

from html.parser import HTMLParser

HARMLESS = {
    *("html", "head", "meta", "title", "style", "body", "header", "nav", "a", "main", "section"),
    *("h1", "h2", "h3", "p", "div", "span", "strong", "ul", "li", "aside", "figure", "figcaption"),
    *("table", "colgroup", "col", "thead", "tbody", "tr", "th", "td"),
    *("svg", "g", "text", "rect", "circle", "path", "polygon", "polyline"),
}


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.elements, self.texts, self.css = [], [], ""
        self.feed(html)
        self.text = " ".join(self.texts)

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, data):
        if self.cdata_elem == "style":
            self.css += data
        elif data.strip():
            self.texts.append(data.strip())

    def check_it_runs_and_fetches_nothing(self):
        assert {tag for tag, _ in self.elements} <= HARMLESS
        styles = self.css
        for _, attributes in self.elements:
            assert not any(name.startswith(("on", "src", "xlink")) for name in attributes)
            assert attributes.get("href", "#").startswith("#")
            styles += attributes.get("style", "")
        assert "url(" not in styles
        assert "@import" not in styles
        (policy,) = (found for _, found in self.elements if "http-equiv" in found)
        assert policy["http-equiv"] == "Content-Security-Policy"
        sources = dict(rule.split(maxsplit=1) for rule in policy["content"].split(";"))
        assert sources.pop("style-src") == "'unsafe-inline'"
        assert sources["default-src"] == "'none'"
        assert set(sources.values()) == {"'none'"}
