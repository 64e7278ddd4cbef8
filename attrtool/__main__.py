"""Entry point of `python -m attrtool`."""

from attrtool.cli import main

if __name__ == "__main__":
    main(prog_name="attrtool")
