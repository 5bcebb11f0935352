"""One module for each family of commands. `vuswatch.cli.menu` gives each command its name."""
