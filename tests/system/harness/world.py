"""One world of a daemon, over the socket: world.realize("Cart") calls the method `realize` on it."""

import functools

import pytest

from .rpc import RpcError

TABLES = ["classes", "methods", "loads", "unattached", "ivars", "conforms", "properties"]
INVALID, NOT_FOUND, INPUT, FATAL, REFUSED = 1, 3, 4, 5, 6


class World:
    def __init__(self, daemon, name="default"):
        self.daemon, self.name = daemon, name

    def __getattr__(self, method):
        return functools.partial(self.daemon.call, method, self.name)

    def register(self, *paths, **options):
        """One batch, of exactly these files unless no_deps is False."""
        return self.daemon.call("register", self.name, {"paths": paths}, **{"no_deps": True, **options})

    def register_each(self, *paths, **options):
        for path in paths:
            self.register(path, **options)

    def info(self):
        return self.daemon.call("worlds", world=self.name)[0]

    def describe(self, name):
        return self.daemon.call("class", self.name, name)[0]

    def rows(self, table, *columns):
        """Those columns of a table of `dump`."""
        return [tuple(row[column] for column in columns) for row in self.dump(table)]

    def read_order(self):
        return [row["image"] for row in self.images()]

    def load_order(self):
        return [row["name"] for row in self.loads()]

    def names(self):
        """The keys of gdb_objc_realized_classes, each with its image."""
        rows = [row for row in self.tables() if row["table"] == "gdb_objc_realized_classes"]
        return {row["class"]: row["image"] for row in rows[1:]}

    def status(self, query):
        answer = self.resolve(query)
        return answer["status"], answer["via"]

    def address(self, query):
        return self.resolve(query)["address"]

    def stack(self, query):
        """The winner and what it shadows, each as `METHOD in IMAGE`."""
        answer = self.resolve(query, all=True)
        rows = [answer, *answer["shadowed"]] if answer["method"] else []
        return [f"{row['method']} in {row['image']}" for row in rows]

    def answers(self):
        """Everything that the world says, but for the name table's capacity, which depends on how it grew."""
        tables = [row for row in self.tables() if "capacity" not in row]
        return {"images": self.images(), "order": self.loads(), "tables": tables, **{t: self.dump(t) for t in TABLES}}

    def refuses(self, code, words, method, /, *params, **options):
        """Checks the error, and that the world is as it was."""
        before = self.info()["generation"], self.answers()
        with pytest.raises(RpcError) as refusal:
            getattr(self, method)(*params, **options)
        assert (refusal.value.code, words in refusal.value.message) == (code, True), refusal.value.message
        assert (self.info()["generation"], self.answers()) == before
