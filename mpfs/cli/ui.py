"""`mpfs ui`."""

import click

from mpfs.cli import common, output


@common.command("ui", json=False)
@click.option(
    "--port", type=click.IntRange(0, 65535), default=0, help="The port; else any that is free."
)
@click.option("--no-open", is_flag=True, help="Print the address, and open no browser.")
@click.option("--read-only", is_flag=True, help="Let the page change nothing.")
def ui(port: int, no_open: bool, read_only: bool) -> None:
    """Read and tend the facts in a browser.

    The first line of output is the page's address, with the token that it needs. It is served to
    this machine alone, until Ctrl-C.
    """
    import threading
    import webbrowser

    from mpfs.ui.page import WebPage
    from mpfs.ui.server import PageServer

    page = WebPage(common.given("vault"), common.given("agent"), read_only=read_only)
    with page.vault:
        server = PageServer(page, port)
        click.echo(server.address)
        output.note("Press Ctrl-C to stop.")
        if not no_open:  # some browsers do not return until they are closed
            threading.Thread(target=webbrowser.open, args=[server.address], daemon=True).start()
        server.run()
