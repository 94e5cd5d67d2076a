"""Run `recordsmith import` in this process."""

from click.testing import CliRunner

from recordsmith.cli.main import main


def _run(schema, options):
    arguments = ["import", str(schema), *map(str, options)]
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def imported(schema, *options):
    """The definition's bytes, which `recordsmith.load` takes."""
    result = _run(schema, options)
    assert result.exit_code == 0, result.stderr
    return result.stdout_bytes


def refusal(schema, *options):
    """The diagnostics of a schema that must not import."""
    result = _run(schema, options)
    assert (result.exit_code, result.stdout) == (1, "")
    return result.stderr


def plain_rows(module, data):
    """The records as dicts and lists, and the drops."""

    def plain(value):
        if hasattr(value, "_fields"):
            return dict(zip(value._fields, map(plain, value)))
        return list(map(plain, value)) if isinstance(value, list | tuple) else value

    drops = []
    return list(map(plain, module.read(data, on_drop=drops.append))), drops
