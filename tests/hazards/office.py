"""A small back office behind a sign-in, whose parts a test can swap."""

from html import escape
from http.cookies import SimpleCookie
from itertools import count

from tests.site import Site, redirect
from tests.teaching import Teacher

USER, PASSWORD = "jmoss", "Tr0ub&dor 3!"
BALANCES = {"4711": "120.50", "4712": "-45.10", "4713": "9000.00"}
USER_FIELD = "<label>User <input name=user></label>"
PASSWORD_FIELD = "<label>Password <input type=password name=password></label>"


def form(action, fields, button="Sign in"):
    return f"<title>Office</title><form method=post action={action}>{fields}<button>{button}</button></form>"


LOGIN = form("login", USER_FIELD + PASSWORD_FIELD)


class Office(Site):
    """`attempts` holds each sign-in that was posted, and `sessions` who is signed in."""

    def __init__(self, folder="", password=PASSWORD, tls=None):
        super().__init__(tls=tls)
        self.passwords = {USER: password, "kdale": "An0ther-one"}
        self.balances = dict(BALANCES)
        self.attempts, self.sessions, self._tokens = [], {}, count(1)
        self.login_page = LOGIN
        self.refusal = f"<p>Wrong user or password.</p>{LOGIN}"
        self.signed_out = lambda hit: redirect("login")
        self.one_session = False
        self.extra = ""  # shown on every page behind the sign-in
        self.mount(folder)

    def mount(self, folder):
        self.pages |= {
            f"{folder}/": self.guarded(self.home),
            f"{folder}/desk": self.guarded(self.home),
            f"{folder}/account": self.guarded(self.account),
            f"{folder}/login": self.login,
            f"{folder}/logout": self.logout,
        }

    def token(self, hit):
        cookie = SimpleCookie(hit.headers.get("Cookie", ""))
        return cookie["sid"].value if "sid" in cookie else hit.headers.get("X-Token")

    def guarded(self, page):
        return lambda hit: page(hit) if self.token(hit) in self.sessions else self.signed_out(hit)

    def admit(self, user):
        token = f"t{next(self._tokens)}"
        self.sessions[token] = user
        return token

    def let_in(self, user, to="./"):
        return redirect(to, headers={"Set-Cookie": f"sid={self.admit(user)}"})

    def login(self, hit):
        if hit.method == "GET":
            return self.login_page
        user = hit.form.get("user")
        self.attempts.append(hit.form)
        if self.passwords.get(user) != hit.form.get("password"):
            return self.refusal
        if self.one_session and user in self.sessions.values():
            return f"<p>That user is already signed in.</p>{LOGIN}"
        return self.let_in(user, hit.query.get("next", "./"))

    def logout(self, hit):
        self.sessions.pop(self.token(hit), None)
        return redirect("login")

    def page(self, body):
        return f"<title>Office</title><a href=./>Home</a> <a href=logout>Sign out</a>{self.extra}{body}"

    def home(self, _):
        field = "<label>Account number <input name=id></label>"
        return self.page(f"<form action=account>{field}<button>Search</button></form>")

    def record(self, key):
        if key not in self.balances:
            return "<p>No such account.</p>"
        rows = {"Account": key, "Balance": self.balances[key], "Branch": "Harbour Street"}
        cells = "".join(f"<tr><th>{name}:</th><td>{escape(text)}</td></tr>" for name, text in rows.items())
        return f"<h1>Account details</h1><table>{cells}</table>"

    def account(self, hit):
        return self.page(self.record(hit.query.get("id", "")))


def start(workspace, url, params=None, **setting):
    setting = {"secrets": ["password"], "engine": "direct"} | setting
    return Teacher(workspace.drive(url, {"account": "4711"} | (params or {}), **setting))


def sign_in(teacher, user=USER, password="{password}"):
    teacher.fill("User", user)
    teacher.fill("Password", password)
    teacher.click("Sign in")
    return teacher


def look_up(teacher):
    teacher.fill("Account number", "{account}")
    teacher.click("Search")
    teacher.read("balance", "120.50", "money")
    return teacher


def keep(workspace, teacher, name="balance"):
    teacher.drive.save(name)
    return workspace.approve(name)


def teach(workspace, url, name="balance", user=USER, **setting):
    return keep(workspace, look_up(sign_in(start(workspace, url, **setting), user)), name)


def replay(workspace, account="4712", name="balance", engine="direct", inputs=None, **options):
    return workspace.replay(name, {"account": account} | (inputs or {}), engine, **options)


def answer(result):
    """The balance, or else the code of the outcome or error."""
    ending = result.error or result.outcome
    return ending.code if ending else result.outputs["balance"]


def edit_profile(workspace, name="balance", **changes):
    """Set parts of a capability's app profile as a reviewer would, and approve it again."""
    profile = workspace.library.plan(name).profile
    workspace.library.save_profile(type(profile).model_validate(profile.model_dump() | changes))
    workspace.approve(name)
