"""Plain HTTP to the page's server."""

import json
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

from saccade.web.auth import key_of


class PageClient:
    def __init__(self, url):
        self.url, self.port, self.token = url, urlsplit(url).port, url.partition("token=")[2]
        self.origin = f"http://127.0.0.1:{self.port}"

    @classmethod
    def of(cls, run):
        return cls(run.until(lambda: run.events("web"))[0]["url"])

    def ask(self, path, body=None, **headers):
        """With no token, unless one is among the headers."""
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            method = "GET" if body is None else "POST"
            text = None if body is None else json.dumps(body)
            connection.request(method, path, text, headers)
            response = connection.getresponse()
            return response.status, response.read()

    def get(self, path, **query):
        return self.post(f"{path}?{urlencode(query)}", None)

    def post(self, path, body):
        status, answer = self.ask(f"/api/{path}", body, Authorization=f"Bearer {self.token}")
        return status, json.loads(answer)

    def picture(self, path, **query):
        return self.ask(f"/pictures/{path}?{urlencode(query | {'key': key_of(self.token)})}")

    def state(self):
        """Of the agent."""
        return self.get("state")[1]["live"]
