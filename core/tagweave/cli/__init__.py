"""What a command plugin needs to look and behave like the built-in commands.

A command is a function with Typer annotations, in the entry-point group `tagweave.commands`.
`--help` imports every command's module, so each leaves its heavy imports to its body.
"""

from tagweave.cli.options import (
    Data,
    Jobs,
    Json,
    OptionalData,
    ReadOptions,
    Scheduler,
    Seed,
    reads_data,
)
from tagweave.cli.output import print_json, print_results, print_table, print_text, say

__all__ = [
    "Data",
    "Jobs",
    "Json",
    "OptionalData",
    "ReadOptions",
    "Scheduler",
    "Seed",
    "print_json",
    "print_results",
    "print_table",
    "print_text",
    "reads_data",
    "say",
]
