"""The `warpgrade` command. `app.py` lists its subcommands."""


def main() -> None:
    from warpgrade.cli.app import app
    from warpgrade.cli.exits import contract_exit_codes

    with contract_exit_codes():
        app(prog_name="warpgrade")
