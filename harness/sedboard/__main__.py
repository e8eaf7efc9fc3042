"""Lets `python -m sedboard` stand for `sedboard`."""

from sedboard.cli import main

main(prog_name="sedboard")
