"""What the tests of dyld's search and of the rules about launching share."""

from harness.objc import cls

CART = cls("Cart", "-total")
PAD = ["-headerpad", "0x400"]


def check(sandbox, *arguments):
    """The findings, having checked that the exit status agrees with them."""
    result = sandbox.run("objcctl", "--json", "check", *arguments, status=None)
    assert result.status == any(row["level"] != "note" for row in result.json), result
    return result.json


def summary(rows):
    return [(row["rule"], row["level"], row["subject"]) for row in rows]


def only(rows, rule, level="error"):
    """What the one finding says, with its fix."""
    assert [(row["rule"], row["level"]) for row in rows] == [(rule, level)], rows
    return f"{rows[0]['message']}. {rows[0]['fix']}"


def images(sandbox, *paths):
    """The rows of `images` by label."""
    files = [word for path in paths for word in ("-f", path)]
    return {row["image"]: row for row in sandbox.run("objcctl", "--json", "images", *files).json}
