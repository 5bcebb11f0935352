import re

from vuswatch.web import api
from vuswatch.web.app import PAGES
from vuswatch_core.review import accounts, decisions
from vuswatch_core.review.terms import Secret

VALUES = {"panel": "heart", "identifier": 1, "symbol": "GENE1", "number": 1, "day": "2025-01-11"}
ROUTES = [
    (method, route.path.format(**VALUES))
    for router in (api.router, *PAGES)
    for route in router.routes
    for method in route.methods
]
OF_PANEL = [(method, path) for method, path in ROUTES if "heart" in path]


def test_every_route_needs_a_credential(client, panel):
    assert len(ROUTES) > 40
    for method, path in [*ROUTES, ("GET", "/docs"), ("GET", "/openapi.json")]:
        assert client.request(method, path).status_code == 401, path
    assert client.get("/api/queue", headers={"Authorization": "Bearer wrong"}).status_code == 401
    assert client.get("/healthz").json() == {"status": "ok"}


def test_roles(client, db, panel):
    client.sign_in(db, "outsider", "viewer")
    for method, path in OF_PANEL:
        if method == "GET" or not path.startswith("/api"):
            assert (client.get if method == "GET" else client.submit)(path).status_code == 404, path
    for path in ("/panels", "/variants/1", "/api/panels"):
        assert "heart" not in client.get(path).text

    client.sign_in(db, "viewer", "viewer", panel)
    assert 'value="take"' not in client.get("/panels/heart").text
    for method, path in OF_PANEL:
        if method == "POST" and not path.startswith("/api"):
            assert client.submit(path).status_code == 403, path

    client.sign_in(db, "curator", "curator", panel)
    assert client.submit("/panels/heart/decide", verb="take", variation_ids=1).status_code == 200
    assert client.submit("/panels/heart/list", pasted="GENE2").status_code == 403

    client.sign_in(db, "manager", "manager", panel)
    assert client.submit("/panels/heart/list", pasted="GENE2").status_code == 200
    client.submit("/panels/heart/members", name="viewer", role="")
    assert accounts.named(db, "viewer").roles == {}
    for path in ("/panels/heart/channels", "/panels/heart/remove", "/new-panel", "/users", "/users/link"):
        assert client.submit(path).status_code == 403, path


def test_a_change_needs_our_own_form(client, db, panel):
    client.sign_in(db)
    for method, path in ROUTES:
        if method == "POST":
            refused = client.post(path, data={"csrf": "wrong", "verb": "take", "variation_ids": 1})
            assert refused.status_code == (401 if path.startswith("/api") else 403), path
    form = {"csrf": client.csrf, "verb": "take", "variation_ids": 1}
    assert client.post("/panels/heart/decide", data=form, headers={"Sec-Fetch-Site": "same-site"}).status_code == 403
    assert decisions.trail(db, panel.id) == []


def test_links_and_sessions(client, db):
    key = accounts.issue(db, accounts.owner(db), Secret.LINK)
    assert 'name="next" value="/releases?x=1"' in client.get("/releases?x=1").text
    for wanted, given in [("/releases", "/releases"), ("//example.invalid", "/"), ("/\\example.invalid", "/")]:
        pasted = {"key": f" http://127.0.0.1/sign-in?key={key} ", "next": wanted}
        reply = client.get("/sign-in", params=pasted, follow_redirects=False)
        assert reply.headers["location"] == given
    assert "HttpOnly" in reply.headers["set-cookie"] and "SameSite=lax" in reply.headers["set-cookie"]
    assert client.get("/api/queue", headers={"Authorization": f"Bearer {key}"}).status_code == 401
    db.execute("update credential set expires_at = now()")
    assert client.get("/queue").status_code == 401
    assert "expired" in client.get("/sign-in", params={"key": key}).text

    client.sign_in(db)
    cookies = dict(client.cookies)
    client.submit("/sign-out")
    client.cookies.update(cookies)
    assert client.get("/queue").status_code == 401


def test_an_administrator_invites_and_removes(client, db):
    client.sign_in(db)
    key = re.search(r"sign-in\?key=([\w-]+)", client.submit("/users", name="Ben").text)[1]
    assert not accounts.holder(db, key, Secret.LINK).admin
    assert client.submit("/users", name="ben").status_code == 400
    client.submit("/users/remove", name="Ben", confirmed=True)
    assert not accounts.holder(db, key, Secret.LINK)


def test_hosts_headers_and_limits(open_app, db):
    client = open_app(public_url="https://review.example.invalid", max_upload_mb=1, requests_per_minute=12)
    assert client.get("/healthz", headers={"Host": "other.example.invalid"}).status_code == 400
    key = accounts.issue(db, accounts.owner(db), Secret.LINK)
    proxied = client.get(f"/sign-in?key={key}", headers={"Host": "review.example.invalid"}, follow_redirects=False)
    assert "Secure" in proxied.headers["set-cookie"]
    assert "default-src 'none'" in proxied.headers["content-security-policy"]
    client.sign_in(db)
    large = client.submit("/new-panel", files={"file": ("genes.txt", b"GENE1\n" * 200_000)}, name="big")
    assert large.status_code == 413 and "1 MB" in large.text
    replies = [client.get("/account") for _ in range(9)]
    assert (replies[0].status_code, replies[-1].status_code) == (200, 429)
    assert 0 < int(replies[-1].headers["retry-after"]) <= 60
    assert client.get("/healthz").status_code == 200


def test_a_cleared_date_snoozes_for_the_usual_time(client, db, panel):
    client.sign_in(db)
    assert client.submit("/panels/heart/decide", verb="snooze", variation_ids=1, until="", note="").status_code == 200
    assert decisions.current(db, panel.id, 1)["state"] == "snoozed"
