"""One module for each family of commands. Each has an `app`, and `vuswatch.cli.menu` lists its commands."""
